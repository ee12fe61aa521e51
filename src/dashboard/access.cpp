#include "dashboard/access.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include <openssl/crypto.h>

#include "core/ascii.hpp"
#include "core/random.hpp"
#include "core/range.hpp"
#include "core/try.hpp"
#include "http/digest.hpp"
#include "http/socket.hpp"
#include "http/url.hpp"

namespace holdfast::dashboard {
namespace {

/// Compares digests, so that the time taken tells neither the secret's length nor how much of it was guessed.
bool is_same_secret(std::string_view given, std::string_view secret) {
    const std::string wanted = http::sha256(secret);
    return CRYPTO_memcmp(http::sha256(given).data(), wanted.data(), wanted.size()) == 0;
}

bool is_ip_address(const std::string& host) {
    in6_addr ignored{};
    return host.starts_with('[') && host.ends_with(']')
               ? ::inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &ignored) == 1
               : ::inet_pton(AF_INET, host.c_str(), &ignored) == 1;
}

Result<> validate_token(std::string_view token) {
    HOLDFAST_TRY(validate_range("the token's length", token.size(), 16, 512));
    if (!std::ranges::all_of(token, [](char byte) { return byte > ' ' && byte <= '~'; })) {
        return fail(Error::invalid_input("the token must be one word of visible ASCII characters"));
    }
    return {};
}

}  // namespace

Result<Access> Access::create(const DashboardOptions& options) {
    Access access;
    access.token_ = options.token.empty() ? random_id() : options.token;
    HOLDFAST_TRY(validate_token(access.token_));
    access.listen_host_ = lower_case(HOLDFAST_TRY(http::Address::parse(options.listen)).host);
    access.public_host_ = access.listen_host_;
    if (!options.public_url.empty()) {
        http::Url url =
            HOLDFAST_TRY(http::parse_http_url(options.public_url).map_error([](const Error& error) {
                return error.within("the public URL");
            }));
        // Browsers leave the default port out of an origin.
        if (url.port == (url.scheme == "https" ? "443" : "80")) {
            url.port.clear();
        }
        access.public_host_ = lower_case(url.host);
        access.public_origin_ = url.scheme + "://" + lower_case(url.authority());
        access.public_url_ = access.public_origin_ + url.path + (url.path.ends_with('/') ? "" : "/");
    }
    return access;
}

std::optional<http::Problem> Access::check_site(const http::Headers& headers) const {
    const std::string authority = lower_case(http::find_header(headers, "Host").value_or(""));
    // Any port will do, as a tunnel changes it. So will any IP address, which no other site can have as its
    // name.
    const auto address = http::Address::parse(authority);
    const std::string& host = address ? address->host : authority;
    if (host != "localhost" && host != listen_host_ && host != public_host_ && !is_ip_address(host)) {
        return http::Problem{421, "UNKNOWN_HOST",
                             "the dashboard does not go by this name; to allow it, set the public URL"};
    }
    const auto origin = http::find_header(headers, "Origin");
    if (origin && *origin != "http://" + authority && (public_origin_.empty() || *origin != public_origin_)) {
        return http::Problem{403, "FOREIGN_ORIGIN",
                             "the request came from another site's page; behind a proxy, set the public URL"};
    }
    return std::nullopt;
}

std::optional<http::Problem> Access::check_token(const http::Headers& headers) const {
    constexpr std::string_view scheme = "bearer ";
    const std::string_view given = http::find_header(headers, "Authorization").value_or("");
    if (lower_case(given.substr(0, scheme.size())) == scheme &&
        is_same_secret(given.substr(scheme.size()), token_)) {
        return std::nullopt;
    }
    return http::Problem{401, "UNAUTHORIZED", "send the dashboard's token as 'Authorization: Bearer TOKEN'"};
}

}  // namespace holdfast::dashboard
