#pragma once

#include <deque>
#include <list>
#include <set>
#include <vector>

#include "jobs/running_job.hpp"
#include "jobs/vitals.hpp"

namespace holdfast::detail {

/// A worker's books: which jobs it holds, and what it has yet to tell the store or ask of it. It has no
/// threads, does no I/O and reads no clock; the engine calls it under one lock.
class Ledger {
public:
    /// A job that must be told to stop, which is done outside the lock.
    struct Stop {
        std::shared_ptr<RunningJob> job;
        StopReason reason;
    };

    Ledger(JobHost& host, Vitals& vitals, std::size_t batch_size)
        : host_(host), vitals_(vitals), queues_(vitals.queues), batch_size_(batch_size) {}

    [[nodiscard]] bool wants_exchange() const {
        return !outbox_.empty() || !paces_.empty() || upkeep_due_ ||
               (claiming_ && may_claim_ && has_free_slot());
    }
    /// The request stays as it is until `apply`.
    [[nodiscard]] const Exchange& next_request(SteadyTime now);
    void apply(ExchangeReply reply, SteadyTime now);
    /// The store could not be reached, or this process stood still.
    void lose_contact() { contact_since_.reset(); }

    [[nodiscard]] bool has_ready() const { return !ready_.empty(); }
    /// Moves up to `count` claimed jobs to `jobs`, to be run.
    void take_ready(std::size_t count, std::vector<RunningJob*>& jobs);
    void write(RunningJob& job, JobWrite write, WriteDone done);
    void settle(RunningJob& job, JobWrite write);
    void set_deadline(RunningJob& job, SteadyTime deadline);

    /// The store may have new jobs.
    void expect_work() { may_claim_ = true; }
    [[nodiscard]] bool expects_work() const { return may_claim_; }
    /// Notes what has fallen due: upkeep, delayed jobs and timeouts.
    void advance(SteadyTime now);
    /// When `advance` next has something to do.
    [[nodiscard]] SteadyTime next_due() const;
    [[nodiscard]] bool has_stops() const { return !stops_.empty(); }
    [[nodiscard]] std::vector<Stop> take_stops() { return std::exchange(stops_, {}); }

    void stop_claiming() { claiming_ = false; }
    [[nodiscard]] std::vector<std::shared_ptr<RunningJob>> jobs() const {
        return {held_.begin(), held_.end()};
    }
    /// Those of the jobs that the store may still have as this worker's.
    [[nodiscard]] std::vector<Lease> leases() const;
    /// Hands back the jobs whose handlers are still running.
    void hand_back_all();
    /// No exchange will follow: every job counts as lost.
    void close();

    [[nodiscard]] bool has_free_slot() const { return held_.size() < vitals_.slots() && !runs_one_alone(); }
    /// No slot is in use.
    [[nodiscard]] bool empty() const { return held_.empty(); }
    /// How many jobs the store may still have as this worker's.
    [[nodiscard]] std::size_t unreleased() const { return unreleased_; }

private:
    using Hold = RunningJob::Entry::Hold;

    /// Who waits for a write. For a settlement, `done` is empty.
    struct Writer {
        std::shared_ptr<RunningJob> job;
        WriteDone done;
    };
    struct Outgoing {
        Writer writer;
        JobWrite write;
    };

    [[nodiscard]] bool runs_one_alone() const { return !held_.empty() && held_.front()->alone(); }
    void take_writes();
    void show_ignored_aborts(SteadyTime now);
    void take_upkeep(SteadyTime now);
    void apply_write(Writer& writer, JobWrite& write, WriteStatus status);
    void apply_claims(ExchangeReply& reply, SteadyTime now);
    void lose(RunningJob& job);
    void release(RunningJob& job);
    void free_slot_if_done(RunningJob& job);

    JobHost& host_;
    Vitals& vitals_;
    const std::vector<Queue>& queues_;
    const std::size_t batch_size_;

    /// One job for each slot in use.
    std::list<std::shared_ptr<RunningJob>> held_;
    std::size_t unreleased_ = 0;
    std::deque<RunningJob*> ready_;
    std::vector<Outgoing> outbox_;
    std::vector<PaceWrite> paces_;
    std::set<std::pair<SteadyTime, RunningJob*>> deadlines_;
    std::vector<Stop> stops_;

    Exchange request_;
    SteadyTime requested_at_;
    std::vector<Writer> writers_;
    std::vector<std::shared_ptr<RunningJob>> renewing_;

    bool claiming_ = true;
    bool closed_ = false;
    bool may_claim_ = true;
    bool upkeep_due_ = true;
    std::size_t first_queue_ = 0;
    SteadyTime next_upkeep_;
    SteadyTime next_job_due_ = SteadyTime::max();
    SteadyTime last_contact_;
    std::optional<SteadyTime> contact_since_;
};

}  // namespace holdfast::detail
