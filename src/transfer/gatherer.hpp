#pragma once

#include <holdfast/jobs/handler.hpp>

namespace holdfast::transfer {

/// `handler`, for a worker with so many `slots`, but jobs that end within moments of each other have their
/// results stored in one commit. A commit for each would cost as much as copying a small object.
///
/// A job keeps its slot until its result is stored, as ever. No result waits once the last running job has
/// ended. The listing, which runs throughout, does not count.
[[nodiscard]] Handler with_shared_commits(PlainHandler handler, std::size_t slots);

}  // namespace holdfast::transfer
