#pragma once

#include <memory>
#include <string>

#include <holdfast/http/server.hpp>

#include "http/socket.hpp"

namespace holdfast::http {

/// Reads one connection's requests, one after another.
class RequestReader {
public:
    struct Head {
        Incoming request;
        bool keep_alive = false;
        bool takes_chunks = false;
    };

    /// As `Socket::read`.
    using Source = std::function<Result<std::size_t>(std::span<char>, SteadyTime until)>;

    RequestReader(Source source, const ServerOptions& options);
    RequestReader(const RequestReader&) = delete;
    RequestReader& operator=(const RequestReader&) = delete;
    ~RequestReader();

    /// False if the connection is closed or idle for too long.
    [[nodiscard]] bool await_request();
    /// An error's code is `timed_out`, `overloaded` for a head that is too long, or `invalid_input`.
    [[nodiscard]] Result<Head> read_head();
    /// Zero means the end.
    [[nodiscard]] Result<std::size_t> read_body(std::span<char> buffer, SteadyTime until);
    [[nodiscard]] bool body_is_read() const;

private:
    struct Parser;
    [[nodiscard]] Result<> receive(SteadyTime until);
    /// Hands the parser what has arrived. False if it needs more.
    [[nodiscard]] Result<bool> parse();

    Source source_;
    const ServerOptions& options_;
    std::string storage_;
    /// Within `storage_`.
    std::string_view unparsed_;
    std::unique_ptr<Parser> parser_;
};

}  // namespace holdfast::http
