#pragma once

// One tenant against a service whose quota it does not know: a seeded simulation on a manual clock. The
// store, its claims and the adaptive limit are the real ones; the service and the worker's threads are
// simulated.

#include <string>

#include <holdfast/jobs/tenants.hpp>

namespace holdfast::bench {

struct QuotaOutcome {
    /// All in percent.
    double share_of_quota = 0;
    double throttled = 0;
    /// From when the limit first came down to the quota.
    double throttled_once_down = 0;
};

/// Runs until the eleventh storm begins, so that ten have come and gone. The service has a token bucket that
/// holds one second of `quota`, answers in 20 to 100 ms, and asks for 3 s when it throttles.
[[nodiscard]] QuotaOutcome simulate_hidden_quota(const std::string& url, const Tier& tier, double quota,
                                                 std::uint64_t seed);

}  // namespace holdfast::bench
