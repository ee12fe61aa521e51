#pragma once

// How policies take an operator's overrides.

#include <atomic>
#include <functional>
#include <memory>

#include <holdfast/policy/overrides.hpp>
#include <holdfast/policy/rate_limiter.hpp>

#include "core/mutex.hpp"

namespace holdfast::policy {

struct SteeredBreaker {
    BreakerName name;
    std::function<BreakerState()> state;
    std::function<void(BreakerState)> set_state;
};

/// Gives the breaker the override that names it: now by `start_in`, which tells nobody, and on each change
/// until the result is destroyed.
[[nodiscard]] std::shared_ptr<void> steer(SteeredBreaker breaker,
                                          const std::function<void(BreakerState)>& start_in);

/// The limit that an operator may put on one dependency.
class EmergencyLimit {
public:
    [[nodiscard]] static std::shared_ptr<EmergencyLimit> of(const std::string& dependency);
    /// The dependencies whose limit some pipeline of this process obeys, in order.
    [[nodiscard]] static std::vector<std::string> dependencies();

    [[nodiscard]] bool is_set() const { return is_set_.load(std::memory_order_relaxed); }
    /// Takes a token, or refuses as `rate_limited`.
    [[nodiscard]] Result<> admit();
    void set(std::optional<RateLimiter> limiter);

private:
    std::atomic<bool> is_set_ = false;
    Mutex mutex_;
    std::optional<RateLimiter> limiter_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::policy
