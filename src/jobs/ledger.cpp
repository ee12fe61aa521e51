#include "jobs/ledger.hpp"

#include <ranges>

#include <holdfast/core/units.hpp>
#include <holdfast/jobs/limits.hpp>

#include "jobs/pace.hpp"

namespace holdfast::detail {
namespace {

/// How often a worker renews what is due, looks for dead workers' jobs, and hears of cancellations.
Duration upkeep_interval(Duration lease) {
    return std::min(Duration{250}, lease / 6);
}

std::size_t write_bytes(const JobWrite& write) {
    const auto* complete = std::get_if<Complete>(&write.settlement);
    return (complete ? complete->result.size() : 0) + (write.changes ? write.changes->bytes() : 0);
}

void count_holdup(const Holdup& holdup) {
    Metrics::global()
        .counter("holdfast_job_holds_total", "Runs that held up their tenant or their queue.",
                 {{"cause", holdup.cause == Holdup::Cause::breaker ? "breaker" : "cooldown"}})
        .add();
}

}  // namespace

const Exchange& Ledger::next_request(SteadyTime now) {
    requested_at_ = now;
    if (now - last_contact_ > host_.options().lease / 2) {
        lose_contact();
    }
    take_writes();
    request_.paces = std::exchange(paces_, {});
    request_.reclaim = Exchange::Reclaim::none;
    if (std::exchange(upkeep_due_, false)) {
        take_upkeep(now);
    }

    request_.slots = claiming_ && !runs_one_alone() ? vitals_.slots() : 0;
    request_.contact_within = host_.options().lease / 2;
    request_.held = held_.size();
    request_.first_queue = first_queue_;
    // Cleared before the call, so that news of work that comes during it is not lost.
    may_claim_ = false;
    return request_;
}

void Ledger::take_writes() {
    std::size_t count = 0;
    std::size_t added = 0;
    for (std::size_t bytes = 0; count < std::min(outbox_.size(), batch_size_) && bytes < bytes_per_call;
         ++count) {
        const JobWrite& next = outbox_[count].write;
        added += next.changes ? next.changes->follow_ups.size() : 0;
        if (added > limits::jobs_per_commit) {
            break;
        }
        bytes += write_bytes(next);
    }
    // A store handles a run of like writes at once. A job's settlement is its last write, so its own order
    // stays.
    for (const bool settling : {false, true}) {
        for (Outgoing& next : outbox_ | std::views::take(count)) {
            if (next.write.settles() != settling) {
                continue;
            }
            if (next.writer.job->entry.hold == Hold::released) {
                // The store would count a lost settlement as a free slot, which the ledger has done already.
                apply_write(next.writer, next.write, WriteStatus::lost);
            } else {
                writers_.push_back(std::move(next.writer));
                request_.writes.push_back(std::move(next.write));
            }
        }
    }
    outbox_.erase(outbox_.begin(), outbox_.begin() + static_cast<std::ptrdiff_t>(count));
}

void Ledger::take_upkeep(SteadyTime now) {
    const Duration lease = host_.options().lease;
    for (const auto& job : held_) {
        if (job->entry.hold != Hold::released && now - job->entry.renewed_at >= lease / 3) {
            if (renewing_.size() == batch_size_) {
                upkeep_due_ = true;
                break;
            }
            renewing_.push_back(job);
            request_.renewals.push_back(job->lease());
        }
    }
    // After an outage every lease looks expired. Their owners get one lease's time to renew them.
    const bool in_contact = contact_since_ && now - *contact_since_ >= lease;
    request_.reclaim = in_contact && claiming_ ? Exchange::Reclaim::expired : Exchange::Reclaim::dead;
}

void Ledger::apply(ExchangeReply reply, SteadyTime now) {
    if (closed_) {
        return;
    }
    if (!contact_since_ || now - requested_at_ > host_.options().lease / 2) {
        contact_since_ = now;
    }
    last_contact_ = now;
    vitals_.answered_at.store(now, std::memory_order_relaxed);
    for (std::size_t index = 0; index < writers_.size(); ++index) {
        apply_write(writers_[index], request_.writes[index], reply.writes[index]);
    }
    for (std::size_t index = 0; index < renewing_.size(); ++index) {
        renewing_[index]->entry.renewed_at = requested_at_;
        if (!reply.renewed[index]) {
            lose(*renewing_[index]);
        }
    }
    for (const Lease& doomed : reply.doomed) {
        for (const auto& job : held_) {
            const Lease& lease = job->lease();
            if (lease.token == doomed.token && lease.queue == doomed.queue && lease.id == doomed.id) {
                stops_.push_back({.job = job, .reason = StopReason::cancelled});
            }
        }
    }
    for (const PaceReport& report : reply.reports) {
        if (auto pace = review_pace(report)) {
            paces_.push_back(*std::move(pace));
        }
    }
    apply_claims(reply, now);
    vitals_.held.store(held_.size(), std::memory_order_relaxed);
    writers_.clear();
    renewing_.clear();
    request_.writes.clear();
    request_.renewals.clear();
}

void Ledger::apply_write(Writer& writer, JobWrite& write, WriteStatus status) {
    RunningJob& job = *writer.job;
    if (status == WriteStatus::lost) {
        lose(job);
    }
    if (writer.done) {
        writer.done(status, write);
    } else if (status == WriteStatus::applied) {
        // A job that is handed back may still be reading its options.
        const std::string none;
        vitals_.count(write, job.entry.handler_returned ? job.options().tenant : none,
                      requested_at_ - job.entry.claimed_at);
        if (write.holdup) {
            count_holdup(*write.holdup);
        }
        release(job);
    } else if (status != WriteStatus::lost) {
        outbox_.push_back({.writer = writer, .write = job.settle_again(status, std::move(write))});
    }
}

void Ledger::apply_claims(ExchangeReply& reply, SteadyTime now) {
    if (!reply.claims.empty()) {
        first_queue_ = (reply.claims.back().lease.queue + 1) % queues_.size();
    }
    // Looking there first stops all claiming, until this worker is idle or another has taken that job.
    first_queue_ = reply.wants_idle_worker.value_or(first_queue_);
    may_claim_ = may_claim_ || reply.more;
    // BullMQ can delay a job for longer than a steady clock can count.
    next_job_due_ = reply.next_due ? now + std::min(*reply.next_due, max_duration) : SteadyTime::max();
    for (Claim& claim : reply.claims) {
        const Queue& queue = queues_[claim.lease.queue];
        RunningJob& job = *held_.emplace_back(std::make_shared<RunningJob>(host_, queue, std::move(claim)));
        job.entry = {.place = std::prev(held_.end()), .claimed_at = now, .renewed_at = requested_at_};
        ready_.push_back(&job);
        ++unreleased_;
    }
}

void Ledger::take_ready(std::size_t count, std::vector<RunningJob*>& jobs) {
    for (jobs.clear(); jobs.size() < count && !ready_.empty(); ready_.pop_front()) {
        jobs.push_back(ready_.front());
    }
}

void Ledger::write(RunningJob& job, JobWrite write, WriteDone done) {
    if (job.entry.hold == Hold::held) {
        outbox_.push_back(
            {.writer = {.job = *job.entry.place, .done = std::move(done)}, .write = std::move(write)});
    } else {
        done(WriteStatus::lost, write);
    }
}

void Ledger::settle(RunningJob& job, JobWrite write) {
    if (job.entry.deadline) {
        deadlines_.erase({*job.entry.deadline, &job});
    }
    job.entry.handler_returned = true;
    if (job.entry.hold == Hold::held) {
        job.entry.hold = Hold::settling;
        outbox_.push_back({.writer = {.job = *job.entry.place, .done = {}}, .write = std::move(write)});
    }
    free_slot_if_done(job);
}

void Ledger::set_deadline(RunningJob& job, SteadyTime deadline) {
    job.entry.deadline = deadline;
    deadlines_.emplace(deadline, &job);
}

void Ledger::show_ignored_aborts(SteadyTime now) {
    SteadyTime earliest = SteadyTime::max();
    for (const auto& job : held_) {
        if (!job->entry.handler_returned && job->is_aborted()) {
            job->entry.aborted_at = std::min(job->entry.aborted_at, now);
            earliest = std::min(earliest, job->entry.aborted_at);
        }
    }
    vitals_.ignored_since = earliest;
}

void Ledger::advance(SteadyTime now) {
    if (now >= next_upkeep_) {
        vitals_.ticked_at = now;
        show_ignored_aborts(now);
        upkeep_due_ = true;
        next_upkeep_ = now + upkeep_interval(host_.options().lease);
    }
    if (now >= next_job_due_) {
        may_claim_ = true;
        next_job_due_ = SteadyTime::max();
    }
    for (; !deadlines_.empty() && deadlines_.begin()->first <= now; deadlines_.erase(deadlines_.begin())) {
        stops_.push_back({.job = *deadlines_.begin()->second->entry.place, .reason = StopReason::timeout});
    }
}

SteadyTime Ledger::next_due() const {
    return std::min(
        {next_upkeep_, next_job_due_, deadlines_.empty() ? SteadyTime::max() : deadlines_.begin()->first});
}

std::vector<Lease> Ledger::leases() const {
    std::vector<Lease> leases;
    for (const auto& job : held_) {
        if (job->entry.hold != Hold::released) {
            leases.push_back(job->lease());
        }
    }
    return leases;
}

void Ledger::hand_back_all() {
    for (const auto& job : held_) {
        if (job->entry.hold == Hold::held) {
            job->entry.hold = Hold::settling;
            outbox_.push_back({.writer = {.job = job, .done = {}},
                               .write = {.lease = job->lease(), .settlement = HandBack{}}});
        }
    }
}

void Ledger::close() {
    closed_ = true;
    for (Writer& writer : writers_) {
        // The store may still be reading the request, so the writer gets a stand-in.
        outbox_.push_back({.writer = std::move(writer), .write = {.changes = Changes{}}});
    }
    writers_.clear();
    for (Outgoing& unsent : std::exchange(outbox_, {})) {
        apply_write(unsent.writer, unsent.write, WriteStatus::lost);
    }
    for (RunningJob* unstarted : std::exchange(ready_, {})) {
        unstarted->entry.handler_returned = true;
        free_slot_if_done(*unstarted);
    }
    for (const auto& job : jobs()) {
        lose(*job);
    }
}

void Ledger::lose(RunningJob& job) {
    if (job.entry.hold != Hold::released) {
        vitals_.count_loss(job.lease());
    }
    if (job.entry.hold != Hold::released && !job.entry.handler_returned) {
        stops_.push_back({.job = *job.entry.place, .reason = StopReason::lost});
    }
    release(job);
}

void Ledger::release(RunningJob& job) {
    if (std::exchange(job.entry.hold, Hold::released) != Hold::released) {
        --unreleased_;
        free_slot_if_done(job);
    }
}

void Ledger::free_slot_if_done(RunningJob& job) {
    if (job.entry.hold == Hold::released && job.entry.handler_returned) {
        // A slot that the last exchange could not count as free is worth another.
        may_claim_ = may_claim_ || job.alone() || writers_.empty();
        held_.erase(job.entry.place);
    }
}

}  // namespace holdfast::detail
