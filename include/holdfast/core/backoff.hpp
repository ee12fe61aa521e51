#pragma once

#include <cstdint>
#include <string_view>

#include <holdfast/core/clock.hpp>
#include <holdfast/core/result.hpp>

namespace holdfast {

/// How long to wait between attempts.
struct Backoff {
    enum class Kind { fixed, exponential };

    Kind kind = Kind::fixed;
    /// The wait after the first failure. `exponential` doubles it after each further one.
    Duration delay{};
    /// From 0 to 1: the share of each wait that is random. 0.25 waits between 75% and 100% of it.
    double jitter = 0;
    /// The longest that `exponential` grows to. It never shortens `delay` itself.
    Duration cap = std::chrono::hours{24};

    /// The wait after failure number `failures` (from 1), given `random` in [0, 1).
    [[nodiscard]] Duration after(std::uint64_t failures, double random) const;
    [[nodiscard]] Result<> validate() const;

    bool operator==(const Backoff&) const = default;
};

/// Reads "5s", "fixed:5s" or "exponential:1s", each optionally followed by ",cap=5m" and ",jitter=0.5".
[[nodiscard]] Result<Backoff> parse_backoff(std::string_view text);

struct RetryCycle {
    std::uint32_t attempts = 1;
    Backoff backoff{};
};

/// Reads an ISO 8601 repeating interval. "R3/PT5M" is three attempts in all, five minutes apart.
[[nodiscard]] Result<RetryCycle> parse_retry_cycle(std::string_view text);

}  // namespace holdfast
