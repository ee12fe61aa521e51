#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <holdfast/core/result.hpp>

namespace holdfast::http {

/// The parts of a URL that are safe to show, and its path.
struct Url {
    std::string scheme;
    /// An IPv6 address keeps its brackets.
    std::string host;
    /// Empty if it is not given.
    std::string port;
    std::string path;

    [[nodiscard]] std::string authority() const { return port.empty() ? host : host + ":" + port; }
};

/// Its errors do not repeat `text`, which may hold a password or a signature.
[[nodiscard]] Result<Url> parse_url(const std::string& text);
[[nodiscard]] Result<Url> parse_http_url(const std::string& text);

[[nodiscard]] std::string percent_decode(std::string_view text);

/// The names and values in a query, decoded. A `+` stays as it is.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> parse_query(std::string_view query);

}  // namespace holdfast::http
