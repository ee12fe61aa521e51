#include <algorithm>
#include <cmath>

#include <holdfast/policy/retry.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "policy/reporter.hpp"

namespace holdfast::policy {

Result<> RetryOptions::validate() const {
    HOLDFAST_TRY(validate_range("the number of attempts", max_attempts, 1, max_count));
    HOLDFAST_TRY(validate_duration("the longest Retry-After", max_retry_after));
    return backoff.validate();
}

bool is_retryable(const Error& error, bool idempotent) {
    return error.kind == ErrorKind::transient || error.kind == ErrorKind::throttled ||
           (error.kind == ErrorKind::unknown_outcome && idempotent);
}

std::optional<Duration> retry_delay(const RetryOptions& options, std::uint32_t failures, Duration retry_after,
                                    double random) {
    if (failures >= options.max_attempts || retry_after > options.max_retry_after) {
        return std::nullopt;
    }
    // Callers that were all told the same time must not all come back at it.
    const Duration spread{
        std::llround(static_cast<double>(retry_after.count()) * options.backoff.jitter * random / 5)};
    return std::max(options.backoff.after(failures, random), retry_after + spread);
}

Result<> RetryBudgetOptions::validate() const {
    HOLDFAST_TRY(validate_range("the retry budget's ratio", ratio, 0.001, 10));
    return validate_range("the retry budget's reserve", reserve, 1, max_count);
}

/// In thousandths of a retry.
struct RetryBudget::State {
    static constexpr std::int64_t price = 1000;

    explicit State(const RetryBudgetOptions& options)
        : earning(std::llround(options.ratio * price)), most(options.reserve * price), balance(most) {}

    const std::int64_t earning;
    const std::int64_t most;
    std::atomic<std::int64_t> balance;
};

Result<RetryBudget> RetryBudget::create(const RetryBudgetOptions& options) {
    HOLDFAST_TRY(options.validate());
    return RetryBudget(std::make_shared<State>(options));
}

bool RetryBudget::try_spend() const {
    std::int64_t held = state_->balance.load();
    while (held >= State::price && !state_->balance.compare_exchange_weak(held, held - State::price)) {
    }
    return held >= State::price;
}

void RetryBudget::record_success() const {
    // A full budget is only read, so healthy traffic shares its cache line.
    std::int64_t held = state_->balance.load(std::memory_order_relaxed);
    while (held < state_->most &&
           !state_->balance.compare_exchange_weak(held, std::min(held + state_->earning, state_->most))) {
    }
}

double RetryBudget::balance() const {
    return static_cast<double>(state_->balance.load()) / State::price;
}

}  // namespace holdfast::policy
