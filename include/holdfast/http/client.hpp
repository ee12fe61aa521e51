#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include <holdfast/core/deadline.hpp>
#include <holdfast/core/trace.hpp>
#include <holdfast/http/message.hpp>

namespace holdfast::policy {
class Attempt;
}

namespace holdfast::http {

struct ClientOptions {
    /// For the name lookup, the connection and the TLS handshake together.
    Duration connect_timeout = std::chrono::seconds{10};
    /// The longest that no byte may move, which includes the wait for the reply.
    Duration stall_timeout = std::chrono::seconds{60};
    Duration total_timeout = std::chrono::minutes{10};
    /// The largest body that is collected in memory. One that goes to a sink has no limit.
    std::size_t max_body_bytes = std::size_t{16} << 20;
    /// A proxy's URL; "" for none. By default `http_proxy`, `https_proxy` and `no_proxy` decide.
    std::optional<std::string> proxy{};
    /// The certificates to trust, in place of the system's. Servers are always verified.
    std::string ca_file{};
    /// The most that a source or sink is handed at once.
    std::size_t buffer_bytes = std::size_t{128} << 10;
    /// Connections kept for reuse.
    std::uint32_t max_idle = 64;
    /// Requests that `start` may have under way. More are refused.
    std::uint32_t max_started = 1024;

    [[nodiscard]] Result<> validate() const;
};

/// An error from any of its functions ends the request and is returned unchanged.
struct Request {
    std::string method = "GET";
    /// http or https. Its path and query are sent as they are. Redirects are not followed.
    std::string url{};
    Headers headers{};
    /// Not copied: it must last until the request ends.
    std::string_view body{};

    /// In place of `body`: fills the send buffer and returns how much it wrote, or zero at the end.
    std::function<Result<std::size_t>(std::span<char> buffer)> source{};
    /// What `source` will write in all. Without it, the body is sent in chunks.
    std::optional<std::uint64_t> source_size{};

    /// Sees the status and headers before any of the body.
    std::function<Result<>(const Response& head)> on_head{};
    /// Gets a 2xx reply's body straight from the receive buffer. Other bodies are collected as usual.
    std::function<Result<>(std::string_view bytes)> sink{};
    bool sink_takes_errors = false;

    /// Ends the request, and tells the server how much time it has.
    Deadline deadline{};
    std::stop_token stop{};
    /// Sent as `traceparent`, `tracestate` and `X-Correlation-Id`, unless `headers` has them.
    Trace trace = current_trace();
};

/// `request` with the deadline, stop token and correlation id of a pipeline's attempt.
[[nodiscard]] Request within(const policy::Attempt& attempt, Request request);

/// An HTTP/1.1 client that sends each request at most once. Thread-safe.
///
/// Any reply is a Response, whatever its status. Without one, the error is `transient` if nothing was sent,
/// `unknown_outcome` if something may have been, `permanent` for a bad request or certificate, and
/// `cancelled` after a stop. Messages name the host, but never the rest of the URL.
class Client {
public:
    [[nodiscard]] static Result<Client> create(ClientOptions options = {});
    Client(Client&& other) noexcept;
    Client& operator=(Client&& other) noexcept;
    /// Cancels what was started. No `send` may be running.
    ~Client();

    /// Does all of the work on this thread.
    [[nodiscard]] Result<Response> send(const Request& request) const;

    /// Returns at once. `done` and the request's functions run on the client's one background thread, and so
    /// must not block; a request that cannot begin calls `done` here.
    void start(Request request, std::function<void(Result<Response>)> done) const;

private:
    struct State;
    explicit Client(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
};

}  // namespace holdfast::http
