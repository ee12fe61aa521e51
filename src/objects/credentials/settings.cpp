#include "objects/credentials/settings.hpp"

#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/text_file.hpp"
#include "http/url.hpp"
#include "objects/credentials/canonical.hpp"

namespace holdfast::objects::credentials {

std::string Settings::operator[](const std::string& name) const {
    const auto found = values.find(name);
    // A variable that was set from a file often keeps the end of its line.
    return found == values.end() ? "" : std::string(trim(found->second));
}

bool Settings::is_true(const std::string& name) const {
    return lower_case((*this)[name]) == "true";
}

Settings environment_of(const AccessOptions& options) {
    if (options.environment) {
        return {*options.environment};
    }
    Settings environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        if (const auto equals = text.find('='); equals != std::string_view::npos) {
            environment.values.emplace(text.substr(0, equals), text.substr(equals + 1));
        }
    }
    return environment;
}

std::string first_of(std::initializer_list<std::string_view> texts) {
    const auto* found = std::ranges::find_if_not(texts, &std::string_view::empty);
    return found == texts.end() ? "" : std::string(*found);
}

Result<std::string> checked_endpoint(std::string_view what, std::string_view url) {
    std::string endpoint(url.substr(0, url.find_last_not_of('/') + 1));
    if (const auto parsed = http::parse_http_url(endpoint); !parsed) {
        return fail(parsed.error().within(what));
    }
    if (endpoint.find_first_of("@?#") != std::string::npos) {
        return fail(Error::invalid_input(fmt::format("{} may hold neither a password nor a query", what)));
    }
    return endpoint;
}

Result<> check_name(std::string_view what, std::string_view name) {
    if (lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos) {
        return fail(Error::invalid_input(fmt::format("{} may hold only letters, digits and -_.", what)));
    }
    return {};
}

bool is_loopback(const std::string& url) {
    const std::string host = http::parse_http_url(url).value_or(http::Url{}).host;
    in_addr address{};
    return host == "localhost" || host == "[::1]" ||
           (::inet_pton(AF_INET, host.c_str(), &address) == 1 && host.starts_with("127."));
}

bool is_confidential(const std::string& url) {
    return url.starts_with("https://") || is_loopback(url);
}

Result<std::string> read_token_file(const std::string& path) {
    return read_secret_file(path, "token");
}

}  // namespace holdfast::objects::credentials
