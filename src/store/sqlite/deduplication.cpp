#include "store/sqlite/deduplication.hpp"

#include "jobs/options_json.hpp"
#include "store/sqlite/lifecycle.hpp"

namespace holdfast::detail::sqlite {

// NOLINTBEGIN(misc-no-recursion): see add_job

std::optional<std::string> deduplicate(Transaction& tx, QueueRow& queue, const NewJob& job, Key key) {
    const Deduplication& rule = *job.spec.opts.deduplication;
    std::optional<WallTime> expiry =
        rule.ttl && !rule.keep_last_if_active ? std::optional(tx.now + *rule.ttl) : std::nullopt;
    // Each add clears more expired ids than it makes, so they cannot pile up.
    tx.db.execute(
        "DELETE FROM deduplications WHERE rowid IN (SELECT rowid FROM deduplications WHERE expires_at <= ? "
        "LIMIT 2)",
        tx.now);
    Key holder_key = 0;
    std::string holder_id;
    std::optional<WallTime> held_until;
    bool has_next = false;
    const bool held = tx.db
                          .query(
                              "SELECT holder, holder_id, expires_at, next_options NOT NULL FROM "
                              "deduplications WHERE queue = ? AND id = ?",
                              queue.id, rule.id)
                          .next(holder_key, holder_id, held_until, has_next) &&
                      held_until.value_or(WallTime::max()) > tx.now;
    if (held) {
        const auto holder = load_job(tx, queue, holder_key);
        const auto holder_is = [&](JobState state) { return holder && holder->state() == state; };
        if (!rule.extend || !held_until || !expiry) {
            expiry = held_until;
        }
        if (!rule.replace || !holder_is(JobState::delayed)) {
            tx.db.execute("UPDATE deduplications SET expires_at = ? WHERE queue = ? AND id = ?", expiry,
                          queue.id, rule.id);
            if (rule.keep_last_if_active && (has_next || holder_is(JobState::active))) {
                tx.db.execute(
                    "UPDATE deduplications SET (expires_at, next_name, next_options, next_data) = (NULL, ?, "
                    "?, ?)"
                    " WHERE queue = ? AND id = ?",
                    job.spec.name, job.options, job.payload(), queue.id, rule.id);
            }
            queue.events.add(EventType::deduplicated, holder_id, rule.id);
            return holder_id;
        }
        // The new job also supersedes any that was kept back.
        tx.db.execute("DELETE FROM deduplications WHERE queue = ? AND id = ?", queue.id, rule.id);
        remove_job(tx, *holder);
    }
    holder_id = job.spec.opts.id;
    complete_id(holder_id, key);
    tx.db.execute(
        "REPLACE INTO deduplications (queue, id, holder, holder_id, expires_at) VALUES (?, ?, ?, ?, ?)",
        queue.id, rule.id, key, holder_id, expiry);
    return std::nullopt;
}

void release_deduplication(Transaction& tx, const JobRow& job, bool removed) {
    const auto id = tx.db.value<std::string>("SELECT deduplication FROM jobs WHERE key = ?", job.key);
    if (!id) {
        return;
    }
    std::optional<std::string> options;
    JobSpec next;
    const bool released = tx.db
                              .query(
                                  "DELETE FROM deduplications WHERE queue = ? AND id = ? AND holder = ? AND "
                                  "(expires_at IS NULL OR ?)"
                                  " RETURNING next_name, next_options, next_data",
                                  job.queue->id, id, job.key, removed)
                              .next(next.name, options, next.data);
    if (released && options) {
        next.opts = decode_options(*options).value();
        // The holder, which may stay, would turn a job with its own id away as a duplicate.
        next.opts.id = next.opts.id == job.id ? "" : next.opts.id;
        add_job(tx, make_job(job.queue->name, std::move(next)));
    }
}

// NOLINTEND(misc-no-recursion)

}  // namespace holdfast::detail::sqlite
