#pragma once

#include "store/sqlite/claims.hpp"
#include "store/sqlite/lanes.hpp"

namespace holdfast::detail::sqlite {

/// Makes waiting jobs of one queue a claimant's, and adds them to the reply.
class Taker {
public:
    /// The queue is the session's at `index`. `idle` says that the worker holds no job.
    Taker(Transaction& tx, QueueRow& queue, std::size_t index, const Claimant& claimant, bool idle,
          ExchangeReply& reply)
        : tx_(tx), queue_(queue), index_(index), claimant_(claimant), idle_(idle), reply_(reply) {}

    /// As TakeFromLane.
    Taken take(TenantId tenant, const Share& share);
    /// Writes what has been taken. It must follow the last `take`.
    void mark_active();

private:
    [[nodiscard]] Rows waiting_jobs(TenantId tenant);
    /// Moves `heads_` to the tenant's next job; false if it has none.
    [[nodiscard]] bool reach_head(TenantId tenant);
    /// Takes the job that `rows` is at, or notes why not. Returns whether it did, and another may follow.
    bool take_row(Rows& rows, TenantId tenant, const Share& share, Taken& taken);
    void fill(Claim& next, Rows& rows);

    Transaction& tx_;
    QueueRow& queue_;
    std::size_t index_;
    const Claimant& claimant_;
    bool idle_;
    ExchangeReply& reply_;
    /// The first job of each lane of the round. Among many tenants each takes one job, and this spares each a
    /// statement of its own.
    std::optional<Rows> heads_;
    std::vector<Key> unmarked_;
    TenantId last_tenant_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace holdfast::detail::sqlite
