#pragma once

#include <span>
#include <stop_token>

#include <holdfast/jobs/queue.hpp>

namespace holdfast::detail {

struct Backlog {
    /// A job is waiting, delayed or active, or a parent waits for one that is. A schedule's next turn does
    /// not count.
    bool live = false;
    /// If nothing is live: how many parents wait in vain.
    std::uint64_t stuck = 0;
};

/// It can take many reads. After `stop` it gives up, and says that the queues are live.
[[nodiscard]] Result<Backlog> read_backlog(std::span<const Queue> queues, const std::stop_token& stop);

/// How many of the queues' dead letters failed at `since` or later.
[[nodiscard]] Result<std::uint64_t> count_failed_since(std::span<const Queue> queues, WallTime since);

}  // namespace holdfast::detail
