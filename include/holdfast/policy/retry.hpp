#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include <holdfast/core/backoff.hpp>
#include <holdfast/core/result.hpp>

namespace holdfast::policy {

struct RetryOptions {
    /// Includes the first attempt.
    std::uint32_t max_attempts = 3;
    Backoff backoff{.kind = Backoff::Kind::exponential,
                    .delay = Duration{100},
                    .jitter = 0.5,
                    .cap = std::chrono::seconds{5}};
    /// If the dependency asks for a longer wait, its error goes to the caller at once.
    Duration max_retry_after = std::chrono::seconds{5};

    [[nodiscard]] Result<> validate() const;
};

/// Whether another attempt is safe and could help.
[[nodiscard]] bool is_retryable(const Error& error, bool idempotent);

/// The wait after failure number `failures` (from 1), or none if the attempts are used up or the wait is too
/// long. `random` is in [0, 1).
[[nodiscard]] std::optional<Duration> retry_delay(const RetryOptions& options, std::uint32_t failures,
                                                  Duration retry_after, double random);

struct RetryBudgetOptions {
    /// The part of a retry that each successful call earns.
    double ratio = 0.1;
    /// The retries that it starts with, and the most that it saves up.
    std::uint32_t reserve = 20;

    [[nodiscard]] Result<> validate() const;
};

/// Bounds retries and hedges to a share of the calls that succeed, so that an outage brings no extra load.
/// Thread-safe. Copies share one balance.
class RetryBudget {
public:
    [[nodiscard]] static Result<RetryBudget> create(const RetryBudgetOptions& options = {});

    /// Pays for one retry, if the balance allows.
    [[nodiscard]] bool try_spend() const;
    void record_success() const;
    [[nodiscard]] double balance() const;

private:
    struct State;
    explicit RetryBudget(std::shared_ptr<State> state) : state_(std::move(state)) {}
    std::shared_ptr<State> state_;
};

}  // namespace holdfast::policy
