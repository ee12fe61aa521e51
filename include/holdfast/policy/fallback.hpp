#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <holdfast/policy/call.hpp>

namespace holdfast::policy {

/// The record of one degraded answer. Valid only during the call that receives it.
struct FallbackEvent {
    std::string_view dependency;
    std::string_view fallback;
    const Call& call;
    const Error& cause;
};

struct FallbackOptions {
    /// What the substitute does, for the audit trail: "bypass", "last known price".
    std::string name{};
    /// Called on the caller's thread before a degraded answer is returned. A warning is logged in any case.
    std::function<void(const FallbackEvent&)> audit{};

    [[nodiscard]] Result<> validate() const;
};

/// A value that says whether it is the real one.
template <class T>
struct Answer {
    T value;
    /// Why the dependency gave no answer, if `value` is a substitute.
    std::optional<Error> degraded{};
};

/// Substitutes an answer when a dependency is unavailable. Thread-safe.
class Fallback {
public:
    [[nodiscard]] static Result<Fallback> create(std::string_view dependency, FallbackOptions options,
                                                 const Environment& environment = {});

    /// Only an outage, throttling or a refusal may be covered. A business rejection, a permanent error, a
    /// cancellation and the unknown outcome of a call that is not idempotent must reach the caller.
    [[nodiscard]] static bool may_cover(const Call& call, const Error& error);

    /// `result`, or else the `Result<T>` of `substitute(error)`. If that fails too, the first error stands.
    template <class T, class Substitute>
    [[nodiscard]] Result<Answer<T>> cover(const Call& call, Result<T> result, Substitute&& substitute) const {
        if (result) {
            return Answer<T>{*std::move(result)};
        }
        if (may_cover(call, result.error())) {
            if (Result<T> second = std::forward<Substitute>(substitute)(result.error())) {
                audit(call, result.error());
                return Answer<T>{*std::move(second), std::move(result).error()};
            }
        }
        return fail(std::move(result).error());
    }

private:
    struct State;
    explicit Fallback(std::shared_ptr<State> state) : state_(std::move(state)) {}
    void audit(const Call& call, const Error& cause) const;

    std::shared_ptr<State> state_;
};

}  // namespace holdfast::policy
