#pragma once

#include "jobs/session.hpp"
#include "store/sqlite/job_row.hpp"

namespace holdfast::detail::sqlite {

/// Applies what one worker's handlers wrote, in one transaction. Every write is checked against its lease.
class JobWriter {
public:
    JobWriter(Transaction& tx, std::int64_t owner) : tx_(tx), owner_(owner) {}

    [[nodiscard]] WriteStatus apply(QueueRow& queue, const JobWrite& write);
    /// Does what is done once for all jobs that ended: retention, and the `drained` event.
    void finish();
    [[nodiscard]] std::vector<PaceReport> take_reports();

private:
    [[nodiscard]] WriteStatus apply_to_job(QueueRow& queue, const JobWrite& write);
    [[nodiscard]] bool complete_quickly(QueueRow& queue, const JobWrite& write);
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
