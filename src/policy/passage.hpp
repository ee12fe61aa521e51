#pragma once

#include <optional>

#include "policy/execution.hpp"

namespace holdfast::policy {

/// One attempt's way through the breaker, rate limit, bulkhead and adaptive limit, and their permits while it
/// runs. It never waits: it names the next step, and a blocking or coroutine driver takes it.
class Passage {
public:
    enum class Step {
        run,        ///< Run the work, then call `finish`.
        refused,    ///< Return `refusal()`.
        ask_store,  ///< Call `ask_store` where blocking is allowed.
        sleep,      ///< Sleep for `delay()`, then call `resume`.
        queue,      ///< Wait for the bulkhead, then call `seat`.
    };

    /// `call` is the execution's, or a hedge's copy of it.
    Passage(Execution& execution, const Call& call, SteadyTime now)
        : execution_(execution), policies_(execution.policies()), call_(call), now_(now) {}

    [[nodiscard]] Step begin();
    [[nodiscard, gnu::noinline]] Step ask_store();
    [[nodiscard, gnu::noinline]] Step resume();
    [[nodiscard, gnu::noinline]] Step seat(Result<Bulkhead::Permit> permit);
    [[nodiscard, gnu::noinline, gnu::cold]] Step refuse(Error&& error);

    [[nodiscard]] std::chrono::nanoseconds delay() const { return delay_; }
    [[nodiscard]] Error refusal() { return std::move(*refusal_); }
    /// For the work.
    [[nodiscard]] Deadline deadline() const;
    /// Tells the policies how the work ended. Work that was stopped by its deadline becomes a timeout.
    void finish(const Attempt& attempt, std::optional<Error>& error);

private:
    [[nodiscard]] bool is_over() const;
    [[nodiscard, gnu::noinline, gnu::cold]] bool pass_tripped_breaker();
    [[nodiscard, gnu::noinline, gnu::cold]] bool pass_emergency_limit();
    [[nodiscard, gnu::noinline, gnu::cold]] Step refuse_as_over();
    [[nodiscard]] Result<std::chrono::nanoseconds> reserve_token() const;
    [[nodiscard]] Step after_token(Result<std::chrono::nanoseconds>&& wait);
    [[nodiscard]] Step enter_bulkhead();
    [[nodiscard, gnu::noinline]] Step enter_adaptive_limit();
    [[nodiscard, gnu::noinline, gnu::cold]] Outcome classify(const Attempt& attempt, Error& error,
                                                             SteadyTime ended) const;

    Execution& execution_;
    const Policies& policies_;
    const Call& call_;
    /// The latest reading of the clock. Once the work runs, its start.
    SteadyTime now_;
    std::chrono::nanoseconds delay_{};
    CircuitBreaker::Permit breaker_;
    Bulkhead::Permit bulkhead_;
    AdaptiveLimit::Permit adaptive_;
    std::unique_ptr<Error> refusal_;
};

}  // namespace holdfast::policy
