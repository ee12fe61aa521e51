#pragma once

#include "jobs/new_job.hpp"
#include "store/sqlite/job_row.hpp"

namespace holdfast::detail::sqlite {

/// Returns the id of the job that makes `job` needless. Otherwise `job`, to be stored as `key`, now holds its
/// deduplication id.
[[nodiscard]] std::optional<std::string> deduplicate(Transaction& tx, QueueRow& queue, const NewJob& job,
                                                     Key key);

/// Frees the id that `job` holds, if any, and adds the job that was kept back for it. An id with a time to
/// live outlasts its job's end, but not its removal.
void release_deduplication(Transaction& tx, const JobRow& job, bool removed);
/// The same, where its deduplication id is known. Of `job` it needs only the queue, the key and the id.
void release_deduplication(Transaction& tx, const JobRow& job, const std::string& id, bool removed);

}  // namespace holdfast::detail::sqlite
