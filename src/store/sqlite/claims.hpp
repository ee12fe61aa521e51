#pragma once

// How jobs become a worker's, and stop being so when it dies.

#include "jobs/session.hpp"
#include "store/sqlite/job_row.hpp"

namespace holdfast::detail::sqlite {

/// One worker's side of one transaction.
struct Claimant {
    std::int64_t owner = 0;
    std::uint64_t token = 0;
    const SessionOptions& options;
};

[[nodiscard]] bool renew(Transaction& tx, const QueueRow& queue, const Claimant& claimant,
                         const Lease& lease);

/// Takes back up to 1,000 jobs.
void reclaim(Transaction& tx, QueueRow& queue, const Claimant& claimant, const Peers& peers,
             Exchange::Reclaim which);

/// Promotes what is due in the queue at `index`, and then claims up to `wanted` jobs, adding to `reply`.
/// `idle` says that the worker holds no job.
void claim(Transaction& tx, QueueRow& queue, std::size_t index, const Claimant& claimant, std::size_t wanted,
           bool idle, ExchangeReply& reply);

/// Adds the claimant's doomed jobs to `reply`.
void find_doomed(Transaction& tx, const QueueRow& queue, std::size_t index, const Claimant& claimant,
                 ExchangeReply& reply);

}  // namespace holdfast::detail::sqlite
