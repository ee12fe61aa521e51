#include "store/sqlite/claims.hpp"

#include <algorithm>

#include <holdfast/jobs/limits.hpp>

#include "jobs/store.hpp"
#include "store/sqlite/attachments.hpp"
#include "store/sqlite/cursors.hpp"
#include "store/sqlite/lanes.hpp"
#include "store/sqlite/lifecycle.hpp"

namespace holdfast::detail::sqlite {
namespace {

void expect_in(ExchangeReply& reply, Duration wait) {
    reply.next_due = std::min(reply.next_due.value_or(wait), wait);
}

void promote_due(Transaction& tx, QueueRow& queue, ExchangeReply& reply) {
    if (queue.count(JobState::delayed) == 0) {
        return;
    }
    for (const Key key : first_keys(tx, queue, JobState::delayed, tx.now.time_since_epoch().count(),
                                    limits::jobs_per_commit)) {
        JobRow job = load_job(tx, queue, key).value();
        job.enqueue(JobRow::End::back);
        save(tx, job);
    }
    if (const auto due = tx.db.value<WallTime>("SELECT min(rank) FROM states WHERE list = ?",
                                               list_of(queue.id, JobState::delayed))) {
        expect_in(reply, std::max(*due - tx.now, Duration{}));
    }
}

/// How many jobs the queue's limits let start now.
std::uint64_t allowance(const Transaction& tx, QueueRow& queue, std::uint64_t wanted) {
    const QueueStatus& status = queue.status;
    const auto room = [](std::uint64_t limit, std::uint64_t used) { return limit - std::min(limit, used); };
    wanted = status.paused ? 0 : std::min(wanted, queue.count(JobState::waiting));
    wanted = queue.probing.allow(wanted, tx.now);
    if (status.concurrency > 0) {
        wanted = std::min(wanted, room(status.concurrency, queue.count(JobState::active)));
    }
    if (status.rate.max > 0 && wanted > 0) {
        if (queue.window_end <= tx.now) {
            queue.window_count = 0;
            queue.window_end = tx.now + status.rate.window;
        }
        // The clock may have been set back, or the window shortened.
        queue.window_end = std::min(queue.window_end, tx.now + status.rate.window);
        wanted = std::min(wanted, room(status.rate.max, queue.window_count));
    }
    return wanted;
}

/// Makes the jobs of one queue a claimant's.
class Taker {
public:
    Taker(Transaction& tx, QueueRow& queue, std::size_t index, const Claimant& claimant, bool idle,
          ExchangeReply& reply)
        : tx_(tx), queue_(queue), index_(index), claimant_(claimant), idle_(idle), reply_(reply) {}

    /// As TakeFromLane.
    Taken take(TenantId tenant, const Share& share) {
        const std::size_t first = reply_.claims.size();
        const Taken taken = choose(tenant, share);
        for (std::size_t offset = 0; offset < taken.jobs; ++offset) {
            activate(reply_.claims[first + offset], chosen_[offset]);
        }
        queue_.count(JobState::waiting) -= taken.jobs;
        queue_.count(JobState::active) += taken.jobs;
        return taken;
    }

private:
    /// What must be done for a claim once the scan has ended.
    struct Chosen {
        Partition partition;
        bool has_output = false;
    };

    Rows waiting_jobs(TenantId tenant) {
        static const std::string select =
            "SELECT priority, crashes, doom, key, custom_id, name, options, data, attempts, earlier_attempts,"
            " postponements, checkpoint, schedule, output_pieces, cursor_space, cursor_key"
            " FROM states JOIN jobs USING (key) WHERE list BETWEEN ? AND ?";
        static const std::string of_none = select + " ORDER BY list, rank";
        static const std::string of_tenant =
            select + " AND states.tenant = ? AND token IS NULL ORDER BY list, rank";
        const List split = list_of(queue_.id, JobState::waiting, tenant_bit);
        return tenant == 0 ? tx_.db.query(of_none.c_str(), list_of(queue_.id, JobState::waiting), split - 1)
                           : tx_.db.query(of_tenant.c_str(), split,
                                          last_list_of(queue_.id, JobState::waiting), tenant);
    }

    Taken choose(TenantId tenant, const Share& share) {
        Taken taken;
        chosen_.clear();
        for (Rows rows = waiting_jobs(tenant); taken.jobs < share.jobs && !taken.ended && rows.next();
             ++taken.jobs) {
            Claim next{.lease = {.queue = index_, .token = claimant_.token, .tenant_handle = tenant}};
            std::uint32_t priority = 0;
            std::uint32_t crashes = 0;
            rows.read(priority, crashes, next.doom);
            if (taken.jobs >= share.ordinary && priority > share.urgent_priority) {
                return {.jobs = taken.jobs, .held = true};
            }
            next.alone = !next.doom && crashes >= claimant_.options.alone_after_crashes.value_or(-1U);
            if (next.alone && !(idle_ && reply_.claims.empty())) {
                reply_.wants_idle_worker = index_;
                return {.jobs = taken.jobs, .ended = true};
            }
            Chosen& extra = chosen_.emplace_back();
            rows.read(next.lease.handle, next.lease.id, next.name, next.options, next.data,
                      next.attempts_made, next.earlier_attempts, next.postponements, next.checkpoint,
                      next.schedule, extra.has_output, extra.partition.space, extra.partition.key);
            complete_id(next.lease.id, next.lease.handle);
            bytes_ += next.data.size();
            reply_.more = bytes_ >= bytes_per_call;
            taken.ended = reply_.claims.emplace_back(std::move(next)).alone || reply_.more;
        }
        return taken;
    }

    void activate(Claim& next, const Chosen& extra) {
        tx_.db.execute(
            "UPDATE OR FAIL states SET list = ?, rank = ?, token = ?, lease_end = ?, alone = ?,"
            " started_at = ?, output_pieces = 0 WHERE key = ?",
            list_of(queue_.id, JobState::active), claimant_.owner, claimant_.token,
            tx_.uptime + claimant_.options.lease, next.alone, tx_.now, next.lease.handle);
        queue_.events.add(EventType::active, next.lease.id);
        if (extra.has_output) {
            delete_attachments(tx_, next.lease.handle, Attachment::output);
        }
        if (!extra.partition.space.empty()) {
            Cursor cursor = read_cursor(tx_, extra.partition);
            next.cursor = std::move(cursor.value);
            next.cursor_version = cursor.version;
        }
    }

    Transaction& tx_;
    QueueRow& queue_;
    std::size_t index_;
    const Claimant& claimant_;
    bool idle_;
    ExchangeReply& reply_;
    std::vector<Chosen> chosen_;
    std::size_t bytes_ = 0;
};

}  // namespace

bool renew(Transaction& tx, const QueueRow& queue, const Claimant& claimant, const Lease& lease) {
    return tx.db.execute(
               "UPDATE states SET lease_end = ? WHERE key = ? AND list = ? AND rank = ? AND token = ?",
               tx.uptime + claimant.options.lease, lease.handle, list_of(queue.id, JobState::active),
               claimant.owner, lease.token) > 0;
}

void reclaim(Transaction& tx, QueueRow& queue, const Claimant& claimant, const Peers& peers,
             Exchange::Reclaim which) {
    const List active = list_of(queue.id, JobState::active);
    const auto owner_after = [&](std::int64_t owner) {
        return tx.db.value<std::int64_t>("SELECT min(rank) FROM states WHERE list = ? AND rank > ?", active,
                                         owner);
    };
    std::vector<Key> keys;
    for (auto owner = owner_after(-1); owner && keys.size() < limits::jobs_per_commit;
         owner = owner_after(*owner)) {
        const bool dead = owner != claimant.owner && !peers.is_held(*owner);
        if (dead || which == Exchange::Reclaim::expired) {
            // Newest first, since each goes in front of those before it.
            Rows rows = tx.db.query(
                "SELECT key FROM states WHERE list = ? AND rank = ? AND lease_end <= ? ORDER BY key DESC",
                active, owner, dead ? Duration::max() : tx.uptime);
            for (Key key = 0; keys.size() < limits::jobs_per_commit && rows.next(key);) {
                keys.push_back(key);
            }
        }
    }
    for (const Key key : keys) {
        JobRow job = load_job(tx, queue, key).value();
        ++job.crashes;
        queue.events.add(EventType::stalled, job.id);
        if (job.doom || job.alone) {
            fail_job(tx, job, job.doom.value_or(std::string(crashed_reason)));
        } else {
            job.enqueue(JobRow::End::front);
            save(tx, job);
        }
    }
}

void claim(Transaction& tx, QueueRow& queue, std::size_t index, const Claimant& claimant, std::size_t wanted,
           bool idle, ExchangeReply& reply) {
    promote_due(tx, queue, reply);
    const std::uint64_t allowed = allowance(tx, queue, wanted);
    const std::size_t first = reply.claims.size();
    Taker taker(tx, queue, index, claimant, idle, reply);
    if (allowed > 0 && !queue.has_tenants) {
        taker.take(0, {.jobs = allowed});
    } else if (allowed > 0) {
        const auto take = [&taker](TenantId tenant, const Share& share) { return taker.take(tenant, share); };
        if (const auto due = take_turns(tx, queue, allowed, take)) {
            expect_in(reply, *due - tx.now);
        }
    }
    const std::size_t started = reply.claims.size() - first;
    if (started > 0) {
        queue.probing.start(tx.now);
    }
    if (queue.probing.next > tx.now) {
        expect_in(reply, queue.probing.next - tx.now);
    }
    if (queue.status.rate.max > 0) {
        queue.window_count += static_cast<std::uint32_t>(started);
        if (queue.window_count >= queue.status.rate.max && queue.window_end > tx.now) {
            expect_in(reply, queue.window_end - tx.now);
        }
    }
}

void find_doomed(Transaction& tx, const QueueRow& queue, std::size_t index, const Claimant& claimant,
                 ExchangeReply& reply) {
    Rows rows = tx.db.query(
        "SELECT key, custom_id, token FROM states JOIN jobs USING (key) WHERE list = ? AND rank = ? AND doom "
        "NOT NULL",
        list_of(queue.id, JobState::active), claimant.owner);
    for (Lease lease{.queue = index}; rows.next(lease.handle, lease.id, lease.token);) {
        complete_id(lease.id, lease.handle);
        reply.doomed.push_back(lease);
    }
}

}  // namespace holdfast::detail::sqlite
