#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <holdfast/core/clock.hpp>

namespace holdfast {

/// Whether trying again is safe and useful. Whoever meets an error classifies it.
enum class ErrorKind {
    transient,        ///< It may work next time.
    throttled,        ///< The dependency says to wait.
    refused,          ///< A local policy says to wait; nothing was sent.
    permanent,        ///< It cannot work.
    rejected,         ///< A business answer, such as "card declined".
    unknown_outcome,  ///< It may or may not have happened.
    cancelled,        ///< It was told to stop.
};

/// The cause, for errors that a program may want to tell apart.
enum class ErrorCode {
    other,
    invalid_input,  ///< The caller's input is malformed or past a limit.
    not_found,
    conflict,  ///< The thing's present state does not allow the call.
    timed_out,
    rate_limited,  ///< The caller has used up its rate.
    overloaded,    ///< There is no room for more work.
    circuit_open,  ///< The dependency is known to be failing.
    job_lost,      ///< The job is no longer this worker's. Nothing was written.
    job_failed,    ///< The job that was waited for has failed.
    store_full,
};

struct Error {
    ErrorKind kind = ErrorKind::transient;
    std::string message{};
    ErrorCode code = ErrorCode::other;
    /// For `throttled` and `refused`: how long to wait, or zero if that is not known.
    Duration retry_after{};
    /// A layer below has done all the quick retrying that is wise, so a pipeline above must add none.
    bool retried = false;

    [[nodiscard]] static Error transient(std::string text) { return {ErrorKind::transient, std::move(text)}; }
    [[nodiscard]] static Error permanent(std::string text) { return {ErrorKind::permanent, std::move(text)}; }
    [[nodiscard]] static Error rejected(std::string text) { return {ErrorKind::rejected, std::move(text)}; }
    [[nodiscard]] static Error cancelled(std::string text) { return {ErrorKind::cancelled, std::move(text)}; }
    [[nodiscard]] static Error unknown_outcome(std::string text) {
        return {ErrorKind::unknown_outcome, std::move(text)};
    }
    [[nodiscard]] static Error throttled(std::string text, Duration wait = {}) {
        return {ErrorKind::throttled, std::move(text), ErrorCode::other, wait};
    }
    [[nodiscard]] static Error refused(std::string text, Duration wait = {}) {
        return {ErrorKind::refused, std::move(text), ErrorCode::other, wait};
    }
    [[nodiscard]] static Error invalid_input(std::string text) {
        return {ErrorKind::permanent, std::move(text), ErrorCode::invalid_input};
    }
    [[nodiscard]] static Error not_found(std::string text) {
        return {ErrorKind::permanent, std::move(text), ErrorCode::not_found};
    }
    [[nodiscard]] static Error conflict(std::string text) {
        return {ErrorKind::permanent, std::move(text), ErrorCode::conflict};
    }
    [[nodiscard]] static Error timed_out(std::string text) {
        return {ErrorKind::transient, std::move(text), ErrorCode::timed_out};
    }

    /// The same error, with "`context`: " before its message.
    [[nodiscard]] Error within(std::string_view context) const;
};

[[nodiscard]] std::string_view to_string(ErrorKind kind);

/// An error for a failed system call: "`action`: the text of `error_number`".
[[nodiscard]] Error system_error(std::string_view action, int error_number);

}  // namespace holdfast
