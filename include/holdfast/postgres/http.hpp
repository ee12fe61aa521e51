#pragma once

// The `Idempotency-Key` header, for handlers of `http::Server`.
//
// A missing or malformed key gets 400, a repeat while the first request runs 409, and the key with another
// method, target or body 422. Any other repeat gets the first reply, with `Idempotent-Replayed: true`.

#include <functional>
#include <string>

#include <holdfast/http/server.hpp>
#include <holdfast/postgres/idempotency.hpp>

namespace holdfast::postgres {

struct HttpKeyOptions {
    /// Says who is calling, so that no caller gets another's reply. Its error is the reply. Without it, all
    /// callers share one set of keys.
    std::function<Result<std::string>(const http::Incoming&)> tenant{};
    Duration keep = std::chrono::hours{24};
};

using TransactionHandler = std::function<Result<http::Response>(const http::Incoming&, Transaction&)>;

/// Runs `handler` by `run_once`, within the request's deadline.
[[nodiscard]] http::Handler idempotent(Pool pool, TransactionHandler handler, HttpKeyOptions options = {},
                                       Isolation isolation = Isolation::read_committed);

/// Runs `handler` by `run_leased`. `lease` gives each request's options, whose deadline is the request's.
[[nodiscard]] http::Handler idempotent_leased(Pool pool, http::Handler handler, HttpKeyOptions options = {},
                                              std::function<LeaseOptions(const http::Incoming&)> lease = {});

}  // namespace holdfast::postgres
