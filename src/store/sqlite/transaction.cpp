#include "store/sqlite/transaction.hpp"

#include <fmt/core.h>

#include "store/sqlite/lanes.hpp"

namespace holdfast::detail::sqlite {

Transaction::Transaction(Database& database, Scope::Kind kind, const std::string& key_prefix,
                         const Clock& clock)
    : db(database),
      prefix(key_prefix),
      scope_(database, kind),
      now(clock.wall()),
      uptime(std::chrono::floor<Duration>(clock.steady().time_since_epoch())) {}

QueueRow* Transaction::find_queue(const std::string& name) {
    if (const auto known = queues_.find(name); known != queues_.end()) {
        return &known->second;
    }
    Rows rows = db.query(
        "SELECT id, paused, concurrency, rate_max, rate_window, window_end, window_count, last_job, front,"
        " back, dooms, event_batches, event_count, total_completed, total_failed, has_tenants, turn, served,"
        " probes_from, next_probe, probe_wait, waiting, active, delayed, waiting_children, completed, failed"
        " FROM queues WHERE prefix = ? AND name = ?",
        prefix, name);
    if (!rows.next()) {
        return nullptr;
    }
    QueueRow& queue = queues_[name];
    QueueStatus& status = queue.status;
    rows.read(queue.id, status.paused, status.concurrency, status.rate.max, status.rate.window,
              queue.window_end, queue.window_count, queue.last_job, queue.front, queue.back, queue.dooms,
              queue.event_batches, queue.event_count, queue.totals.completed, queue.totals.failed,
              queue.has_tenants, queue.turn, queue.served, queue.probing.from, queue.probing.next,
              queue.probing.wait);
    for (std::uint64_t& count : status.counts) {
        rows.read(count);
    }
    queue.name = name;
    queue.stored = static_cast<const QueueFields&>(queue);
    return &queue;
}

QueueRow& Transaction::find_or_create_queue(const std::string& name) {
    if (QueueRow* queue = find_queue(name)) {
        return *queue;
    }
    auto id = db.value<QueueId>("SELECT coalesce(max(id), 0) + 1 FROM queues");
    if (id > last_queue) {
        // Queues come and go, so there may be a gap.
        id = db.value<QueueId>(
            "SELECT id - 1 FROM queues WHERE id > 1 AND id - 1 NOT IN (SELECT id FROM queues)");
    }
    if (!id) {
        throw BadResult(Error::permanent(fmt::format("the store is at its limit of {} queues", last_queue)));
    }
    db.execute("INSERT INTO queues (id, prefix, name, rate_window, turn) VALUES (?, ?, ?, ?, ?)", id, prefix,
               name, QueueRate{}.window, between_rounds);
    return *find_queue(name);
}

Peers::Channels Transaction::commit() {
    Peers::Channels channels = 0;
    wake_freed_lanes(*this);
    for (auto& [name, queue] : queues_) {
        join_lanes(*this, queue);
        if (queue.events.size() > 0) {
            queue.events.store(db, key_of(queue.id, ++queue.event_batches), queue.event_count);
            queue.event_count += queue.events.size();
            channels |= Peers::event_channel(name);
        }
        const QueueStatus& status = queue.status;
        const bool freed_slot = status.concurrency > 0 &&
                                status.count(JobState::active) < queue.stored.status.count(JobState::active);
        // A worker that releases a job often claims it at once, and would only wake itself.
        const bool has_work = queue.count(JobState::waiting) + queue.count(JobState::delayed) > 0;
        if (((queue.has_news || freed_slot) && has_work) || queue.dooms != queue.stored.dooms) {
            channels |= Peers::work_channel(name);
        }
        // A transaction that writes nothing costs no fsync, which keeps an idle worker idle.
        if (queue.stored != queue) {
            db.execute(
                "UPDATE queues SET (paused, concurrency, rate_max, rate_window, window_end, window_count,"
                " last_job, front, back, dooms, event_batches, event_count, waiting, active, delayed,"
                " waiting_children, completed, failed, total_completed, total_failed, has_tenants, turn,"
                " served, probes_from, next_probe, probe_wait)"
                " = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                " WHERE id = ?",
                status.paused, status.concurrency, status.rate.max, status.rate.window, queue.window_end,
                queue.window_count, queue.last_job, queue.front, queue.back, queue.dooms, queue.event_batches,
                queue.event_count, status.counts[0], status.counts[1], status.counts[2], status.counts[3],
                status.counts[4], status.counts[5], queue.totals.completed, queue.totals.failed,
                queue.has_tenants, queue.turn, queue.served, queue.probing.from, queue.probing.next,
                queue.probing.wait, queue.id);
        }
    }
    tenants.write_back(now);
    scope_.commit();
    return channels;
}

}  // namespace holdfast::detail::sqlite
