#pragma once

// Bounded walks over a queue's jobs, for what no index of the store answers.

#include <functional>

#include "dashboard/call.hpp"

namespace holdfast::dashboard {

struct Scanned {
    std::uint64_t looked = 0;
    /// Where to go on from. None once the end has been seen.
    std::optional<std::string> next{};
    /// How many jobs are in the state, whatever their tenant.
    std::uint64_t total = 0;

    [[nodiscard]] JsonLine json() const;
};

/// Visits the jobs of `query`, narrowed by the call's `tenant` and beginning at its `after`. It stops after a
/// job for which `visit` returns false, after 5,000, or when the call's time is up.
[[nodiscard]] Result<Scanned> scan_jobs(const Call& call, JobQuery query,
                                        const std::function<bool(JobRecord&)>& visit);

}  // namespace holdfast::dashboard
