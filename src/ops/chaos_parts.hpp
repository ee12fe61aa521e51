#pragma once

#include <holdfast/http/client.hpp>
#include <holdfast/http/server.hpp>

#include "http/socket.hpp"
#include "ops/fault_rules.hpp"

namespace holdfast::ops {

inline constexpr std::string_view chaos_admin_path = "/mock-admin/chaos";

/// Answers a request to the admin API.
[[nodiscard]] Result<http::Response> serve_chaos_admin(FaultRules& rules, const http::Incoming& request);

/// Lets `inner` serve an exchange, under the faults that hit it.
void serve_with_faults(FaultRules& rules, http::Exchange& exchange, const http::StreamHandler& inner);

/// Streams an exchange to `origin`, which is a URL without a path, and back.
void forward_exchange(const http::Client& client, const std::string& origin, http::Exchange& exchange);

/// Relays a connection to `upstream` and back, under the faults that hit it, until it ends.
void relay_connection(FaultRules& rules, const http::Socket& client, const http::Address& upstream);

}  // namespace holdfast::ops
