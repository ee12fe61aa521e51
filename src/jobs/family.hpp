#pragma once

// Walks over a flow's tree, which may span queues.

#include <functional>
#include <set>

#include "jobs/store.hpp"

namespace holdfast::detail {

[[nodiscard]] Result<std::vector<Child>> all_children(Store& store, const JobRef& parent, bool only_pending);

/// Visits each job that `root` still waits for, directly or not, parents before their children. It returns
/// false as soon as `visit` does. It does not look under the jobs in `walked`, and adds those that it looks
/// under.
[[nodiscard]] Result<bool> visit_pending_descendants(
    Store& store, const JobRef& root, std::set<JobRef>& walked,
    const std::function<bool(const JobRef&, JobState)>& visit);

}  // namespace holdfast::detail
