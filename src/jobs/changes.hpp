#pragma once

#include <holdfast/jobs/job.hpp>

#include "jobs/session.hpp"

namespace holdfast::detail {

/// Validates what `job` wants to commit, and puts it in the form that a store takes.
[[nodiscard]] Result<Changes> prepare_changes(const Job& job, Commit commit, std::uint64_t cursor_version);

/// Makes `earlier` do the work of both.
void merge_commit(Commit& earlier, Commit later);

}  // namespace holdfast::detail
