#pragma once

// The usual end of a job: it completes, and changes nothing else.

#include "jobs/session.hpp"
#include "store/sqlite/transaction.hpp"

namespace holdfast::detail::sqlite {

/// Whether two writes can be in one run for `complete_together`.
[[nodiscard]] bool complete_alike(const JobWrite& previous, const JobWrite& next);

/// Completes those jobs of a run that `owner` holds and that wait for no child, if the run is one of plain
/// completions. Returns which those were. Their retention and holdups are left to the caller.
[[nodiscard]] std::vector<bool> complete_together(Transaction& tx, QueueRow& queue, std::int64_t owner,
                                                  std::span<const JobWrite> run);

}  // namespace holdfast::detail::sqlite
