#pragma once

#include "jobs/session.hpp"
#include "store/sqlite/job_row.hpp"

namespace holdfast::detail::sqlite {

/// Applies what one worker's handlers wrote, in one transaction. Every write is checked against its lease.
class JobWriter {
public:
    JobWriter(Transaction& tx, std::int64_t owner) : tx_(tx), owner_(owner) {}

    /// Returns one status for each write. `queues` are the session's.
    [[nodiscard]] std::vector<WriteStatus> apply(std::span<const std::string> queues,
                                                 std::span<const JobWrite> writes);
    /// Does what is done once for all jobs that ended: retention, and the `drained` event.
    void finish();
    [[nodiscard]] std::vector<PaceReport> take_reports();

private:
    /// `completed` says that `complete_together` has done most of it.
    [[nodiscard]] WriteStatus apply_one(QueueRow& queue, const JobWrite& write, bool completed);
    [[nodiscard]] WriteStatus apply_to_job(QueueRow& queue, const JobWrite& write);
    [[nodiscard]] WriteStatus check(const JobRow& job, const JobWrite& write);
    void change(JobRow& job, const Changes& changes);
    void settle(JobRow& job, const Settlement& settlement);
    void ended(QueueRow& queue, Key key, JobState state, const Retention& keep);

    Transaction& tx_;
    std::int64_t owner_;
    /// The strictest retention of the jobs that ended in each list.
    std::map<std::pair<QueueRow*, JobState>, Retention> ended_;
    std::map<TenantId, PaceReport> reports_;
};

}  // namespace holdfast::detail::sqlite
