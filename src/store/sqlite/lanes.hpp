#pragma once

// Claiming by turns. A lane is one tenant's waiting jobs in one queue. A round gives a turn to the jobs with
// no tenant, and then to each lane that is in it, by id. A lane that is held is parked, until its time or
// until it is woken. Lanes join only between rounds, so that newcomers cannot keep one from ending.

#include <functional>

#include "store/sqlite/tenant_gate.hpp"
#include "store/sqlite/transaction.hpp"

namespace holdfast::detail::sqlite {

/// In `QueueFields::turn`.
inline constexpr TenantId between_rounds = std::numeric_limits<TenantId>::max();

struct Taken {
    std::uint64_t jobs = 0;
    /// The next job is not urgent enough.
    bool held = false;
    /// Nothing more may be claimed in this exchange.
    bool ended = false;
};

/// Claims the next jobs of a tenant, or for zero of none. It hears of each turn, even of one with no share.
using TakeFromLane = std::function<Taken(TenantId, const Share&)>;

/// Takes up to `wanted` jobs. If it finds fewer, it returns when the next parked lane is due.
[[nodiscard]] std::optional<WallTime> take_turns(Transaction& tx, QueueRow& queue, std::uint64_t wanted,
                                                 const TakeFromLane& take);

/// Has the lanes that got a job join the next round, even those that were parked: the job may be urgent.
void join_lanes(Transaction& tx, QueueRow& queue);
/// Has workers look again at the tenant's parked lanes.
void wake_lanes(Transaction& tx, TenantRow& tenant);
/// Does so for each tenant that was waiting for one of its jobs to end.
void wake_freed_lanes(Transaction& tx);

}  // namespace holdfast::detail::sqlite
