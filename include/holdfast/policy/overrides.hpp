#pragma once

// An operator's hand on all of this process's policies. Thread-safe.

#include <map>
#include <string>
#include <vector>

#include <holdfast/policy/breaker.hpp>

namespace holdfast::policy {

struct BreakerName {
    std::string dependency{};
    /// Empty for a breaker that is no tenant's own. In an override, empty names all of the dependency's.
    std::string tenant{};

    auto operator<=>(const BreakerName&) const = default;
};

/// At most `max` attempts in each `window`, by all of a dependency's pipelines in one process together.
struct EmergencyRate {
    std::uint32_t max = 1;
    Duration window = std::chrono::seconds{1};

    [[nodiscard]] Result<> validate() const;
    bool operator==(const EmergencyRate&) const = default;
};

struct Overrides {
    /// Each is `forced_open`, `disabled` or `metrics_only`.
    std::map<BreakerName, BreakerState> breakers{};
    /// By dependency.
    std::map<std::string, EmergencyRate> rates{};

    [[nodiscard]] Result<> validate() const;
    bool operator==(const Overrides&) const = default;
};

/// Replaces the overrides. They also hold for policies that are made later. A breaker that is no longer named
/// closes.
[[nodiscard]] Result<> set_overrides(Overrides overrides);

struct BreakerReport {
    BreakerName name{};
    BreakerState state = BreakerState::closed;
};

[[nodiscard]] std::vector<BreakerReport> all_breakers();

}  // namespace holdfast::policy
