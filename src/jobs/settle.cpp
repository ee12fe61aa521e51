#include "jobs/settle.hpp"

#include <fmt/core.h>

#include <holdfast/core/units.hpp>
#include <holdfast/jobs/limits.hpp>

#include "core/text.hpp"
#include "jobs/store.hpp"

namespace holdfast::detail {
namespace {

using namespace std::chrono_literals;

/// For a dependency that says to wait, but not for how long.
constexpr Backoff unstated_wait{.kind = Backoff::Kind::exponential, .delay = 1s, .jitter = 0.25, .cap = 1min};

std::string storable_reason(std::string_view message) {
    std::string reason = to_utf8(message.substr(0, limits::text_bytes));
    return message.size() > limits::text_bytes ? fmt::format("{}… ({} bytes in all)", reason, message.size())
                                               : reason;
}

Settlement retry_or_fail(const Attempt& attempt, std::string reason, double random) {
    if (attempt.number >= attempt.job.attempts) {
        return Fail{.reason = std::move(reason), .keep = attempt.keep_failed()};
    }
    return Retry{.reason = std::move(reason), .delay = attempt.job.backoff.after(attempt.number, random)};
}

Duration wait_after(const Attempt& attempt, const Error& error, double random) {
    return error.retry_after > 0ms ? std::min(error.retry_after, max_duration)
                                   : unstated_wait.after(attempt.postponements + 1, random);
}

Settlement postpone_or_fail(const Attempt& attempt, const Error& error, double random) {
    if (attempt.postponements >= attempt.worker.max_postponements) {
        return Fail{
            .reason = fmt::format("still {} after being postponed {} times: {}", to_string(error.kind),
                                  attempt.postponements, storable_reason(error.message)),
            .keep = attempt.keep_failed()};
    }
    return Postpone{.delay = wait_after(attempt, error, random), .counted = true};
}

}  // namespace

Settlement settle_failure(const Attempt& attempt, const Error& error, double random) {
    if (attempt.stop == StopReason::cancelled) {
        // The store puts its own reason in this one's place if it had another for stopping the job.
        return Fail{
            .reason = std::string(cancelled_reason), .keep = attempt.keep_failed(), .uses_attempt = false};
    }
    std::string reason = storable_reason(error.message);
    const bool unsafe_to_repeat = error.kind == ErrorKind::unknown_outcome && !attempt.job.idempotent;
    if (unsafe_to_repeat || error.kind == ErrorKind::permanent || error.kind == ErrorKind::rejected) {
        return Fail{.reason = unsafe_to_repeat ? "unknown outcome: " + reason : reason,
                    .keep = attempt.keep_failed()};
    }
    if (attempt.stop == StopReason::timeout) {
        const std::string timeout = "timed out after " + format_duration(attempt.job.timeout);
        const bool says_more = error.kind != ErrorKind::cancelled;
        return retry_or_fail(attempt, says_more ? fmt::format("{}: {}", timeout, reason) : timeout, random);
    }
    if (error.kind == ErrorKind::throttled || error.kind == ErrorKind::refused) {
        return postpone_or_fail(attempt, error, random);
    }
    if (attempt.stop != StopReason::none) {
        // The shutdown may well be what made it fail.
        return HandBack{};
    }
    if (error.kind == ErrorKind::cancelled) {
        return Fail{.reason = std::move(reason), .keep = attempt.keep_failed()};
    }
    return retry_or_fail(attempt, std::move(reason), random);
}

std::optional<Holdup> holdup_for(const Attempt& attempt, const Error& error, double random) {
    if (error.kind == ErrorKind::throttled && !attempt.job.tenant.empty()) {
        return Holdup{.cause = Holdup::Cause::cooldown, .wait = wait_after(attempt, error, random)};
    }
    if (error.kind == ErrorKind::refused && error.code == ErrorCode::circuit_open) {
        return Holdup{.cause = Holdup::Cause::breaker, .wait = wait_after(attempt, error, random)};
    }
    return std::nullopt;
}

Error write_error(WriteStatus status) {
    switch (status) {
        case WriteStatus::cursor_moved:
            return {.kind = ErrorKind::refused,
                    .message = "the cursor has changed since this job read it",
                    .code = ErrorCode::conflict,
                    .retry_after = 1ms};
        case WriteStatus::children_pending:
            return Error::conflict(
                "the handler returned a result while children were unfinished; "
                "return job.wait_for_children() instead");
        case WriteStatus::child_taken:
            return Error::conflict("a child's id names a job that has another parent");
        case WriteStatus::too_many_logs:
            return Error::invalid_input(
                fmt::format("the job's log is at its limit of {} lines; set keep_logs", limits::log_lines));
        default:
            return {.kind = ErrorKind::cancelled,
                    .message = "the job is no longer this worker's",
                    .code = ErrorCode::job_lost};
    }
}

}  // namespace holdfast::detail
