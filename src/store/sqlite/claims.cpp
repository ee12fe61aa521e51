#include "store/sqlite/claims.hpp"

#include <algorithm>

#include <holdfast/jobs/limits.hpp>

#include "jobs/store.hpp"
#include "store/sqlite/lifecycle.hpp"
#include "store/sqlite/taker.hpp"

namespace holdfast::detail::sqlite {
namespace {

void expect_in(ExchangeReply& reply, Duration wait) {
    reply.next_due = std::min(reply.next_due.value_or(wait), wait);
}

void promote_due(Transaction& tx, QueueRow& queue, ExchangeReply& reply) {
    if (queue.count(JobState::delayed) == 0) {
        return;
    }
    std::vector<NewPlace> promoted;
    JobRow job{.queue = &queue};
    for (Rows rows = tx.db.query("SELECT rank, key, list, priority, states.tenant, custom_id"
                                 " FROM states CROSS JOIN jobs USING (key) WHERE list = ? ORDER BY rank, key",
                                 list_of(queue.id, JobState::delayed));
         rows.next();) {
        WallTime due;
        rows.read(due);
        if (due > tx.now || promoted.size() == limits::jobs_per_commit) {
            expect_in(reply, std::max(due - tx.now, Duration{}));
            break;
        }
        TenantId tenant = 0;
        rows.read(job.key, job.list, job.priority, tenant, job.id);
        complete_id(job.id, job.key);
        job.tenant = tx.tenants.find(tenant);
        job.enqueue(JobRow::End::back);
        promoted.push_back({job.key, job.list, job.rank});
    }
    save_places(tx, promoted, "UPDATE OR FAIL states SET list = ?, rank = key + ? WHERE key BETWEEN ? AND ?");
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
    taker.mark_active();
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
        "SELECT key, custom_id, token FROM states JOIN jobs USING (key)"
        " WHERE list = ? AND rank = ? AND doom NOT NULL",
        list_of(queue.id, JobState::active), claimant.owner);
    for (Lease lease{.queue = index}; rows.next(lease.handle, lease.id, lease.token);) {
        complete_id(lease.id, lease.handle);
        reply.doomed.push_back(lease);
    }
}

}  // namespace holdfast::detail::sqlite
