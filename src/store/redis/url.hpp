#pragma once

#include <functional>
#include <string>
#include <vector>

#include <holdfast/jobs/client.hpp>

namespace holdfast::detail::redis {

struct Address {
    /// For a Unix socket, its path; the port is then zero.
    std::string host{};
    std::uint16_t port = 0;

    auto operator<=>(const Address&) const = default;
    [[nodiscard]] std::string text() const;
};

struct Tls {
    /// By default, the system's authorities.
    std::string ca_file{};
    std::string cert_file{};
    std::string key_file{};
    /// The name that the certificate must have; by default, the host's.
    std::string server_name{};
    bool verify = true;
};

struct Login {
    std::string user{};
    /// Asked on each connect. None, or an empty answer, means no login.
    std::function<Result<std::string>()> password{};
};

/// All that a URL and the client's options say about reaching Redis.
struct Settings {
    enum class Kind { single, sentinel, cluster };

    Kind kind = Kind::single;
    /// The server; or the sentinels; or some of the cluster's nodes.
    std::vector<Address> addresses{};
    /// The name that the sentinels know the primary by.
    std::string primary_name{};
    std::optional<Tls> tls{};
    Login login{};
    Login sentinel_login{};
    std::uint32_t database = 0;
    /// How many replicas must have a job before it counts as added.
    std::uint32_t replicas = 0;
    Duration timeout{};
};

[[nodiscard]] bool is_redis_url(std::string_view url);

/// No error repeats the URL, which may hold a password.
[[nodiscard]] Result<Settings> parse_url(std::string_view url, const ClientOptions& options);

/// "host:port" or "[::1]:port". The host may be empty.
[[nodiscard]] Result<Address> parse_address(std::string_view text, std::uint16_t default_port);

}  // namespace holdfast::detail::redis
