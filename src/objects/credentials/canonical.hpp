#pragma once

// What the two clouds' signatures are made of.

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <holdfast/http/message.hpp>

#include "core/ascii.hpp"
#include "http/digest.hpp"
#include "http/url.hpp"

namespace holdfast::objects::credentials {

using http::hmac_sha256;
using http::parse_query;
using http::sha256;

/// Names and values, not encoded.
using Pairs = std::vector<std::pair<std::string, std::string>>;

/// Views of a URL, as a server will see it.
struct Target {
    explicit Target(std::string_view url);

    /// Without the scheme's usual port.
    std::string_view host;
    std::string_view path;
    std::string_view query;
};

/// Also a form's body.
[[nodiscard]] std::string format_query(const Pairs& pairs);
[[nodiscard]] std::string with_query(std::string_view url, std::string_view query);

/// Percent-encodes all but letters, digits and `-._~`.
[[nodiscard]] std::string encode_component(std::string_view text);
/// The same for a path that may be encoded already. Slashes stay.
[[nodiscard]] std::string canonical_path(std::string_view path);

/// `time` in UTC, by the rules of `strftime`.
[[nodiscard]] std::string format_utc(const char* format, WallTime time);

/// Joins the values of equal names with commas, in their order, and sorts the names by bytes.
[[nodiscard]] Pairs merged(const Pairs& pairs);
void remove_headers(http::Headers& headers, std::initializer_list<std::string_view> names);

}  // namespace holdfast::objects::credentials
