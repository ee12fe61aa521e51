#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <holdfast/http/server.hpp>

namespace holdfast::ops {

/// A rule for breaking requests. Over raw TCP, a request is whatever one read from the client returns, and
/// its reply is whatever the server sends next.
struct Fault {
    enum class Kind {
        status,        ///< Answers with `status` and forwards nothing. Not for TCP.
        latency,       ///< Waits before forwarding. It adds to any other fault.
        cut_request,   ///< Closes the connection after `offset` bytes of the request's body.
        cut_reply,     ///< Closes it after `offset` bytes of the reply's body.
        flip_request,  ///< Inverts the byte at `offset`.
        flip_reply,
        drop_reply,  ///< Forwards the request, waits for the reply, and closes the connection instead.
        black_hole,  ///< Forwards nothing more either way, and leaves the connection open until `clear`.
    };

    Kind kind = Kind::status;
    /// How many requests it hits. Without it, all until `clear`.
    std::optional<std::uint64_t> count{};
    /// The chance that it hits a request that matches.
    double rate = 1;
    /// How many requests that match are let through first.
    std::uint64_t skip = 0;
    /// Only requests with this method.
    std::string method{};
    /// Only requests whose target holds this text; over TCP, whose bytes do.
    std::string match{};

    int status = 503;
    std::optional<Duration> retry_after{};
    /// In place of a problem body.
    std::optional<std::string> body{};
    Duration latency{};
    /// By default a seeded place. One past the end of a body of known size means its last byte.
    std::optional<std::uint64_t> offset{};

    [[nodiscard]] Result<> validate() const;
};

/// Counted since the start. Over HTTP the bytes are those of bodies, and admin requests do not count.
struct ChaosStats {
    std::uint64_t requests = 0;
    std::uint64_t faults = 0;
    /// Passed on from clients, and to them.
    std::uint64_t request_bytes = 0;
    std::uint64_t reply_bytes = 0;
};

class FaultRules;

/// A list of faults, and the admin API that edits it. The oldest fault that hits a request applies. With the
/// same seed, the same requests in the same order meet the same faults. Thread-safe. Copies share the list.
class Chaos {
public:
    explicit Chaos(std::uint64_t seed = 1);

    [[nodiscard]] Result<> add(Fault fault) const;
    /// Removes all faults, and closes the connections that a black hole holds.
    void clear() const;
    /// Closes every connection of a TCP proxy, now.
    void disconnect() const;
    [[nodiscard]] ChaosStats stats() const;

    /// A handler that serves `/mock-admin/chaos` and passes all else to `inner`, with the faults applied.
    [[nodiscard]] http::StreamHandler around(http::StreamHandler inner) const;

private:
    friend class ChaosProxy;
    explicit Chaos(std::shared_ptr<FaultRules> rules) : rules_(std::move(rules)) {}
    std::shared_ptr<FaultRules> rules_;
};

struct ChaosProxyOptions {
    /// HOST:PORT. Port 0 picks a free one.
    std::string listen = "127.0.0.1:0";
    /// http://HOST[:PORT], https://HOST[:PORT] or tcp://HOST:PORT.
    std::string upstream{};
    /// HOST:PORT for the admin API alone, which a TCP proxy cannot serve on its own port.
    std::string admin{};
    /// The certificates to trust for an https upstream, in place of the system's.
    std::string ca_file{};
    std::uint64_t seed = 1;
    std::uint32_t max_connections = 1024;
};

/// A reverse proxy that breaks requests on demand. It streams, and passes on the target and the headers,
/// `Host` among them, unchanged, so that signatures stay valid. It runs until it is destroyed.
class ChaosProxy {
public:
    [[nodiscard]] static Result<ChaosProxy> start(const ChaosProxyOptions& options);

    [[nodiscard]] const Chaos& chaos() const { return chaos_; }
    [[nodiscard]] std::uint16_t port() const { return port_; }
    /// "http://HOST:PORT" or "tcp://HOST:PORT"
    [[nodiscard]] const std::string& url() const { return url_; }
    /// The whole URL of the admin API. Empty for a TCP proxy without `admin`.
    [[nodiscard]] const std::string& admin_url() const { return admin_url_; }

private:
    explicit ChaosProxy(Chaos chaos) : chaos_(std::move(chaos)) {}

    Chaos chaos_;
    std::uint16_t port_ = 0;
    std::string url_;
    std::string admin_url_;
    std::shared_ptr<void> server_;
    std::optional<http::Server> admin_server_;
};

}  // namespace holdfast::ops
