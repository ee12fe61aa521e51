#include "store/redis/url.hpp"

#include <algorithm>
#include <map>

#include <boost/url/pct_string_view.hpp>
#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/text.hpp"
#include "core/text_file.hpp"
#include "core/try.hpp"

namespace holdfast::detail::redis {
namespace {

constexpr auto schemes =
    std::to_array<std::string_view>({"redis", "rediss", "redis+unix", "redis+sentinel", "rediss+sentinel",
                                     "redis+cluster", "rediss+cluster"});

auto bad_url(std::string_view fault) {
    return fail(Error::invalid_input(fmt::format("the store's URL {}", fault)));
}

Result<std::string> percent_decode(std::string_view text) {
    const auto encoded = boost::urls::make_pct_string_view(text);
    return encoded ? Result<std::string>(encoded->decode())
                   : bad_url("has a '%' that begins no escape; write it as %25");
}

/// Takes what follows the first `mark` off the end of `text`.
std::string_view cut_after(std::string_view& text, char mark) {
    const auto at = std::min(text.find(mark), text.size());
    const std::string_view rest = text.substr(std::min(at + 1, text.size()));
    text = text.substr(0, at);
    return rest;
}

Result<std::string> read_password(const std::string& path) {
    return read_secret_file(path, "password").map_error([](const Error& error) {
        return error.within("the password file");
    });
}

template <class Number>
Result<Number> url_number(std::string_view text, std::string_view what) {
    const auto number = parse_number<Number>(text);
    return number ? Result<Number>(*number)
                  : bad_url(fmt::format("has a {} that is not a valid number", what));
}

Result<> apply_tls_parameter(Settings& settings, std::string_view name, std::string value) {
    const std::map<std::string_view, std::string Tls::*> texts{{"ca_file", &Tls::ca_file},
                                                               {"cert_file", &Tls::cert_file},
                                                               {"key_file", &Tls::key_file},
                                                               {"server_name", &Tls::server_name}};
    if (name != "verify" && !texts.contains(name)) {
        return bad_url(
            "has an unknown parameter. There are db, password_file, replicas, timeout, ca_file, cert_file, "
            "key_file, "
            "server_name, verify, sentinel_user, sentinel_password and sentinel_password_file");
    }
    if (!settings.tls) {
        return bad_url(fmt::format("has {}, which needs TLS: begin it with rediss", name));
    }
    if (name != "verify") {
        (*settings.tls).*texts.at(name) = std::move(value);
        return {};
    }
    settings.tls->verify = value != "false";
    return value == "true" || value == "false" ? Result<>()
                                               : bad_url("has a verify that is neither true nor false");
}

Result<> apply_parameter(Settings& settings, std::string_view name, std::string value) {
    if (name == "db") {
        settings.database = HOLDFAST_TRY(url_number<std::uint32_t>(value, "database"));
    } else if (name == "replicas") {
        settings.replicas = HOLDFAST_TRY(url_number<std::uint32_t>(value, "count of replicas"));
    } else if (name == "timeout") {
        settings.timeout = HOLDFAST_TRY(parse_duration(value));
    } else if (name == "password_file" || name == "sentinel_password_file") {
        (name == "password_file" ? settings.login : settings.sentinel_login).password = [value] {
            return read_password(value);
        };
    } else if (name == "sentinel_password") {
        settings.sentinel_login.password = [value] { return value; };
    } else if (name == "sentinel_user") {
        settings.sentinel_login.user = std::move(value);
    } else {
        return apply_tls_parameter(settings, name, std::move(value));
    }
    return {};
}

Result<> read_location(Settings& settings, std::string_view location) {
    std::string_view path = cut_after(location, '/');
    const bool by_sentinel = settings.kind == Settings::Kind::sentinel;
    for (const std::string_view host : split(location, ',')) {
        settings.addresses.push_back(HOLDFAST_TRY(parse_address(host, by_sentinel ? 26379 : 6379)));
        if (settings.addresses.back().host.empty()) {
            return bad_url("names no host");
        }
    }
    if (settings.kind == Settings::Kind::single && settings.addresses.size() > 1) {
        return bad_url("has several hosts, which takes redis+sentinel:// or redis+cluster://");
    }
    if (by_sentinel) {
        const std::string_view database = cut_after(path, '/');
        settings.primary_name = HOLDFAST_TRY(percent_decode(std::exchange(path, database)));
        if (settings.primary_name.empty()) {
            return bad_url("must name the primary: redis+sentinel://HOST,HOST/NAME");
        }
    }
    return path.empty() ? Result<>() : apply_parameter(settings, "db", std::string(path));
}

}  // namespace

std::string Address::text() const {
    if (port == 0) {
        return host;
    }
    return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                               : fmt::format("[{}]:{}", host, port);
}

Result<Address> parse_address(std::string_view text, std::uint16_t default_port) {
    Address address{.port = default_port};
    if (const auto colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
        address.port = HOLDFAST_TRY(url_number<std::uint16_t>(text.substr(colon + 1), "port"));
        text = text.substr(0, colon);
    }
    address.host = text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
    return address.port == 0 ? bad_url("has a port of zero") : Result<Address>(address);
}

bool is_redis_url(std::string_view url) {
    const auto end = url.find("://");
    return end != std::string_view::npos && std::ranges::find(schemes, url.substr(0, end)) != schemes.end();
}

Result<Settings> parse_url(std::string_view url, const ClientOptions& options) {
    const std::string_view scheme = url.substr(0, url.find("://"));
    std::string_view rest = trim(url.substr(scheme.size() + 3));
    Settings settings{.timeout = options.timeout};
    if (scheme.ends_with("sentinel") || scheme.ends_with("cluster")) {
        settings.kind = scheme.ends_with("sentinel") ? Settings::Kind::sentinel : Settings::Kind::cluster;
    }
    if (scheme.starts_with("rediss")) {
        settings.tls.emplace();
    }
    // People paste passwords with '/', '?' and '@' in them, so the login is all that comes before the last
    // '@'.
    if (const auto at = rest.rfind('@'); at != std::string_view::npos && !rest.starts_with('/')) {
        std::string_view user = rest.substr(0, at);
        const bool has_colon = user.find(':') != std::string_view::npos;
        std::string password = HOLDFAST_TRY(percent_decode(cut_after(user, ':')));
        settings.login = {.user = HOLDFAST_TRY(percent_decode(user))};
        if (has_colon) {
            settings.login.password = [text = std::move(password)] { return text; };
        }
        rest.remove_prefix(at + 1);
    }
    const std::string_view query = cut_after(rest, '?');
    if (scheme != "redis+unix") {
        HOLDFAST_TRY(read_location(settings, rest));
    } else if (rest.starts_with('/')) {
        settings.addresses = {{.host = HOLDFAST_TRY(percent_decode(rest))}};
    } else {
        return bad_url("must have the socket's full path: redis+unix:///run/redis.sock");
    }
    for (std::string_view name : query.empty() ? std::vector<std::string_view>() : split(query, '&')) {
        std::string value = HOLDFAST_TRY(percent_decode(cut_after(name, '=')));
        HOLDFAST_TRY(apply_parameter(settings, name, std::move(value)));
    }
    if (options.password) {
        settings.login.password = options.password;
    }
    if (!settings.login.user.empty() && !settings.login.password) {
        return bad_url("has a user but no password. For a password alone, write redis://:PASSWORD@HOST");
    }
    return settings;
}

}  // namespace holdfast::detail::redis
