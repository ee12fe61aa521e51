#include <algorithm>

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <holdfast/http/problem.hpp>

#include "core/text.hpp"
#include "http/syntax.hpp"

namespace holdfast::http {
namespace {

Problem problem_of_refusal(ErrorCode code) {
    switch (code) {
        case ErrorCode::rate_limited:
            return {429, "RATE_LIMITED"};
        case ErrorCode::circuit_open:
            return {503, "CIRCUIT_OPEN"};
        case ErrorCode::timed_out:
            return {503, "DEADLINE_EXCEEDED"};
        default:
            return {503, "SERVICE_OVERLOADED"};
    }
}

Problem problem_of_final(const Error& error) {
    switch (error.code) {
        case ErrorCode::invalid_input:
            return {400, "INVALID_INPUT"};
        case ErrorCode::not_found:
            return {404, "NOT_FOUND"};
        case ErrorCode::conflict:
            return {409, "CONFLICT"};
        default:
            return error.kind == ErrorKind::rejected ? Problem{422, "REJECTED"}
                                                     : Problem{500, "INTERNAL_ERROR"};
    }
}

Problem problem_of(const Error& error) {
    switch (error.kind) {
        case ErrorKind::refused:
            return problem_of_refusal(error.code);
        case ErrorKind::transient:
        case ErrorKind::throttled:
            return {503, "SERVICE_UNAVAILABLE"};
        case ErrorKind::permanent:
        case ErrorKind::rejected:
            return problem_of_final(error);
        default:
            return {error.code == ErrorCode::timed_out ? 504 : 500, "OUTCOME_UNKNOWN"};
    }
}

Error error_of_status(int status, std::string text) {
    switch (status) {
        case 400:
        case 413:
        case 414:
        case 415:
        case 431:
            return Error::invalid_input(std::move(text));
        case 402:
        case 422:
            return Error::rejected(std::move(text));
        case 404:
        case 410:
            return Error::not_found(std::move(text));
        case 408:
        case 425:
            return Error::transient(std::move(text));
        case 409:
        case 412:
            return Error::conflict(std::move(text));
        case 429:
        case 503:
            return Error::throttled(std::move(text));
        default:
            // A server that failed midway, or a gateway that lost it, may have done the work.
            return status < 500 || status == 501 || status == 505 ? Error::permanent(std::move(text))
                                                                  : Error::unknown_outcome(std::move(text));
    }
}

}  // namespace

Response problem_response(const Problem& problem) {
    Response response{.status = problem.status, .headers = {{"Content-Type", "application/problem+json"}}};
    boost::json::object body{
        {"type", "about:blank"}, {"title", status_phrase(problem.status)}, {"status", problem.status}};
    for (const auto& [name, text] : {std::pair("code", problem.code), std::pair("detail", problem.detail),
                                     std::pair("correlationId", problem.correlation_id)}) {
        if (!text.empty()) {
            body[name] = to_utf8(text);
        }
    }
    if (problem.retry_after) {
        const auto seconds = std::chrono::ceil<std::chrono::seconds>(*problem.retry_after).count();
        body["retryAfterSeconds"] = seconds;
        response.headers.push_back({"Retry-After", std::to_string(seconds)});
    }
    response.body = boost::json::serialize(body);
    return response;
}

Response problem_response(const Error& error, std::string_view correlation_id) {
    Problem problem = problem_of(error);
    problem.correlation_id = correlation_id;
    if (problem.status < 500) {
        problem.detail = error.message;
    }
    if (problem.status == 429 || problem.status == 503) {
        problem.retry_after = std::max(error.retry_after, Duration{1});
    }
    Response response = problem_response(problem);
    if (error.retried) {
        response.headers.push_back({std::string(retried_header), "?1"});
    }
    return response;
}

Result<Response> expect_success(Response response) {
    if (response.ok()) {
        return response;
    }
    const std::string_view body = trim(response.body);
    Error error = error_of_status(
        response.status, fmt::format("HTTP {} {}{}{}", response.status, status_phrase(response.status),
                                     body.empty() ? "" : ": ", printable(body, 300)));
    error.retry_after = retry_after(response.headers, Clock::system().wall()).value_or(Duration{});
    error.retried = find_header(response.headers, retried_header) == "?1";
    return fail(std::move(error));
}

}  // namespace holdfast::http
