#pragma once

#include <algorithm>
#include <chrono>
#include <string_view>

#include <holdfast/core/clock.hpp>
#include <holdfast/core/result.hpp>

namespace holdfast::policy {

/// No caller may wait longer than this for a token.
inline constexpr std::chrono::seconds longest_token_wait{60};

/// A request to a token bucket. Tokens are measured by the time that it takes to earn them, so that a bucket
/// is one number: the moment at which it will be full again.
template <class Time>
struct TokenRequest {
    Time cost{};
    Time capacity{};
    /// The tokens are reserved if they will be there within this time.
    Time max_wait{};

    /// The time until the tokens are there. If that is at most `max_wait`, it takes them by moving `full_at`.
    [[nodiscard]] constexpr Time take(Time& full_at, Time now) const {
        // The upper bound limits the harm done by a clock that was set back.
        full_at = std::clamp<Time>(full_at, now, now + capacity + longest_token_wait);
        const Time wait = std::max(full_at + cost - capacity - now, Time{});
        if (wait <= max_wait) {
            full_at += cost;
        }
        return wait;
    }
};

/// Token buckets that all processes share. Thread-safe.
class SharedCounter {
public:
    using Time = std::chrono::microseconds;

    SharedCounter() = default;
    SharedCounter(const SharedCounter&) = delete;
    SharedCounter& operator=(const SharedCounter&) = delete;
    virtual ~SharedCounter() = default;

    /// Atomically, by the store's own clock: reads `full_at` for `key` (zero if there is none), does what
    /// `request.take` does, saves `full_at` and returns the wait. A key may be dropped once its `full_at` has
    /// passed. Fails, without trying again, if the store has not answered within `timeout`.
    [[nodiscard]] virtual Result<Time> take(std::string_view key, const TokenRequest<Time>& request,
                                            Duration timeout) = 0;
};

}  // namespace holdfast::policy
