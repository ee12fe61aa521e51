#pragma once

#include <chrono>
#include <cstdint>

#include <holdfast/core/result.hpp>

namespace holdfast::policy {

/// Where an adaptive limit starts and how far it may go.
struct LimitRange {
    std::uint32_t initial = 20;
    std::uint32_t min = 1;
    std::uint32_t max = 200;

    [[nodiscard]] Result<> validate() const;
};

/// One finished call. Its times are counted from any fixed moment before the first call.
struct LimitSample {
    std::chrono::nanoseconds started{};
    std::chrono::nanoseconds ended{};
    /// Whether it was throttled, timed out or failed.
    bool overloaded = false;
    /// How much of the limit was in use. A limit that is less than half used does not grow.
    std::uint32_t in_use = 0;
};

/// Additive increase, multiplicative decrease.
struct AimdOptions {
    /// What an overload multiplies the limit by.
    double decrease = 0.5;
    /// What each window without an overload adds.
    std::uint32_t increase = 1;
    /// The shortest window. One also lasts until a call that began in it has ended.
    Duration window{};
    /// No increase comes this soon after a decrease.
    Duration hold{};
    /// A call that takes longer counts as an overload. Zero: none does.
    Duration slow_call{};

    [[nodiscard]] Result<> validate() const;
};

struct AimdState {
    std::uint32_t limit = 0;
    std::chrono::nanoseconds decreased_at = std::chrono::nanoseconds::min();
    std::chrono::nanoseconds window_began{};

    bool operator==(const AimdState&) const = default;
};

/// The state after `sample`. A storm decreases the limit once, as calls that began before a decrease cannot
/// cause another.
[[nodiscard]] AimdState aimd_step(const AimdOptions& options, const LimitRange& range, AimdState state,
                                  const LimitSample& sample);

}  // namespace holdfast::policy
