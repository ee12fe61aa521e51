#pragma once

#include <string_view>

#include <holdfast/http/message.hpp>

namespace holdfast::http {

/// An error reply in the form of RFC 9457. Members left empty are not sent.
struct Problem {
    int status = 500;
    /// For programs, such as "RATE_LIMITED".
    std::string_view code{};
    std::string_view detail{};
    /// Sent in whole seconds, rounded up, in the body and as `Retry-After`.
    std::optional<Duration> retry_after{};
    std::string_view correlation_id{};
};

[[nodiscard]] Response problem_response(const Problem& problem);

/// The reply that tells a caller of `error`. 429 and 503 always say how long to wait. Only a 4xx carries the
/// error's message, so that a server's inner workings stay private.
[[nodiscard]] Response problem_response(const Error& error, std::string_view correlation_id = {});

/// `response` if its status is 2xx, or else the error that its status means.
[[nodiscard]] Result<Response> expect_success(Response response);

}  // namespace holdfast::http
