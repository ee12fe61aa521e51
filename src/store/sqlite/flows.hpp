#pragma once

// What parents and children do to each other.

#include "jobs/new_job.hpp"
#include "store/sqlite/job_row.hpp"

namespace holdfast::detail::sqlite {

struct ParentLink {
    JobRef parent{};
    OnFailure on_failure{};
};

struct EndedChild {
    JobRef job{};
    ParentLink link{};
};

/// Whether `job` has the id of a job that belongs to another parent.
[[nodiscard]] bool has_other_parent(Transaction& tx, const NewJob& job);

/// Makes `parent` wait for `child`; false if it has that child already. The caller saves `parent`.
bool expect_child(Transaction& tx, JobRow& parent, const JobRef& child);

/// Makes `child`, a job that was added before, one of `parent`'s, unless it is. The caller saves `parent`.
void adopt(Transaction& tx, JobRow& parent, Key child, const JobRef& name, OnFailure on_failure);

/// Sets a parent going if it waits for children and has none left to wait for. The caller saves it.
void release_if_ready(Transaction& tx, JobRow& parent);

enum class ChildEnd { completed, failed, removed };

/// Tells the parent of `child`, if it has one. `value` is the result or the reason.
void tell_parent(Transaction& tx, const JobRow& child, ChildEnd end, std::string_view value);
/// The same for children that have all ended alike.
void tell_parents(Transaction& tx, std::span<const EndedChild> children, ChildEnd end,
                  std::string_view value);

/// Makes a job fail for `reason` as soon as a worker sees it. The caller saves it.
void doom(JobRow& job, std::string reason);

}  // namespace holdfast::detail::sqlite
