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
#include <utility>
#include <vector>

#include <holdfast/core/deadline.hpp>
#include <holdfast/http/message.hpp>

namespace holdfast::http {

/// A request that a server has received.
struct Incoming {
    std::string method{};
    /// The path and query, as they were sent.
    std::string target{};
    Headers headers{};
    /// Empty in an `Exchange`, which streams it.
    std::string body{};
    /// Zero without a body. Nothing if the body comes in chunks.
    std::optional<std::uint64_t> body_size{};
    /// The caller's time left, or the server's `handler_timeout` if that is less.
    Deadline deadline{};
    /// The caller's, or else a new one.
    std::string correlation_id{};
    /// Fires when the server stops.
    std::stop_token stop{};

    /// Still percent-encoded.
    [[nodiscard]] std::string_view path() const;
    /// The query's names and values, decoded.
    [[nodiscard]] std::vector<std::pair<std::string, std::string>> parameters() const;
    /// The first value of one of them.
    [[nodiscard]] std::optional<std::string> query(std::string_view name) const;
};

/// One request and its reply, both as streams. An error means that the connection is of no more use.
class Exchange {
public:
    Exchange() = default;
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;
    virtual ~Exchange() = default;

    [[nodiscard]] virtual const Incoming& request() const = 0;
    /// The next part of the request's body. Zero means the end.
    [[nodiscard]] virtual Result<std::size_t> read(std::span<char> buffer) = 0;
    /// Sends the reply's head. Without a `size`, the body goes in chunks.
    [[nodiscard]] virtual Result<> begin(int status, const Headers& headers,
                                         std::optional<std::uint64_t> size) = 0;
    [[nodiscard]] virtual Result<> write(std::string_view bytes) = 0;
    /// Waits. False if the caller hung up or the server stopped meanwhile.
    virtual bool pause(Duration time) = 0;
    /// Makes the connection close with the reply as it stands, however incomplete.
    virtual void abort() = 0;

    /// Sends a whole reply, or aborts.
    void reply(const Response& response);
};

/// Handlers run on their connection's thread, so many at a time. One that throws is answered for with a 500.
using StreamHandler = std::function<void(Exchange&)>;
/// An error is sent as `problem_response`.
using Handler = std::function<Result<Response>(const Incoming&)>;

/// Reads the whole body, then calls `handler`. A body over `max_body_bytes` gets 413.
[[nodiscard]] StreamHandler buffered(Handler handler, std::size_t max_body_bytes = std::size_t{1} << 20);

struct ServerOptions {
    /// HOST:PORT. Port 0 picks a free one.
    std::string listen = "127.0.0.1:0";
    /// Each has a thread. One more gets 503.
    std::uint32_t max_connections = 256;
    std::uint32_t max_header_bytes = 32 << 10;
    /// For a kept connection's next request to begin.
    Duration idle_timeout = std::chrono::seconds{30};
    /// For a request's headers to arrive, all of them.
    Duration header_timeout = std::chrono::seconds{10};
    /// For a body to be received and the reply sent, counted from the headers.
    Duration exchange_timeout = std::chrono::seconds{60};
    /// The latest deadline that a handler is given.
    Duration handler_timeout = std::chrono::seconds{30};

    [[nodiscard]] Result<> validate() const;
};

/// A small HTTP/1.1 server, without TLS.
class Server {
public:
    [[nodiscard]] static Result<Server> start(const ServerOptions& options, StreamHandler handler);
    Server(Server&& other) noexcept;
    Server& operator=(Server&& other) noexcept;
    /// Stops accepting, fires each request's `stop`, and waits for the handlers that are running.
    ~Server();

    [[nodiscard]] std::uint16_t port() const;
    /// "http://HOST:PORT"
    [[nodiscard]] std::string url() const;

private:
    struct State;
    explicit Server(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
};

}  // namespace holdfast::http
