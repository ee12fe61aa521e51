#pragma once

// Walks over a flow's tree, which may span queues.

#include <functional>

#include "jobs/store.hpp"

namespace holdfast::detail {

[[nodiscard]] Result<std::vector<Child>> all_children(Store& store, const JobRef& parent, bool only_pending);

/// Visits each job that `root` still waits for, directly or not, parents before their children. It returns
/// false as soon as `visit` does.
[[nodiscard]] Result<bool> visit_pending_descendants(
    Store& store, const JobRef& root, const std::function<bool(const JobRef&, JobState)>& visit);

}  // namespace holdfast::detail
