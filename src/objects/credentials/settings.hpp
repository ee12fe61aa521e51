#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include <holdfast/objects/credentials.hpp>

namespace holdfast::objects::credentials {

/// Named texts: environment variables, a profile, a connection string or a token service's reply.
struct Settings {
    std::map<std::string, std::string> values{};

    /// Empty if it is not set.
    [[nodiscard]] std::string operator[](const std::string& name) const;
    [[nodiscard]] bool has(const std::string& name) const { return !(*this)[name].empty(); }
    [[nodiscard]] bool is_true(const std::string& name) const;
};

[[nodiscard]] Settings environment_of(const AccessOptions& options);

/// The first that is not empty.
[[nodiscard]] std::string first_of(std::initializer_list<std::string_view> texts);

/// `url` without slashes at its end. It must be http or https, and hold no password or query.
[[nodiscard]] Result<std::string> checked_endpoint(std::string_view what, std::string_view url);

/// Refuses a name that could change the meaning of a URL which it is put in.
[[nodiscard]] Result<> check_name(std::string_view what, std::string_view name);

[[nodiscard]] bool is_loopback(const std::string& url);
/// Whether what is sent to `url` is hidden from the network.
[[nodiscard]] bool is_confidential(const std::string& url);

/// A token that a platform keeps in a file, and replaces now and then.
[[nodiscard]] Result<std::string> read_token_file(const std::string& path);

}  // namespace holdfast::objects::credentials
