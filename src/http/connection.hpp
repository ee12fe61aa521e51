#pragma once

#include <holdfast/http/server.hpp>

#include "http/socket.hpp"

namespace holdfast::http {

/// Answers a connection's requests until it ends.
void serve_connection(const Socket& socket, const ServerOptions& options, const StreamHandler& handler,
                      const std::stop_token& stop);

/// A whole reply as bytes, for a connection that closes after it.
[[nodiscard]] std::string last_reply(const Response& response);

}  // namespace holdfast::http
