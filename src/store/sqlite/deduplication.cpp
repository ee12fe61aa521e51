#include "store/sqlite/deduplication.hpp"

#include "jobs/options_json.hpp"
#include "store/sqlite/lifecycle.hpp"

namespace holdfast::detail::sqlite {
namespace {

void free_id(Transaction& tx, const QueueRow& queue, std::string_view id) {
    tx.db.execute("DELETE FROM deduplications WHERE queue = ? AND id = ?", queue.id, id);
}

/// Each add clears more expired ids than it makes, so they cannot pile up.
void clear_expired_ids(Transaction& tx) {
    for (int cleared = 0; cleared < 2 && tx.may_have_expired_ids; ++cleared) {
        tx.may_have_expired_ids =
            tx.db.execute(
                "DELETE FROM deduplications WHERE rowid = (SELECT rowid FROM deduplications"
                " WHERE expires_at <= ?)",
                tx.now) > 0;
    }
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): a replaced job has given up its id, so removing it adds none

std::optional<std::string> deduplicate(Transaction& tx, QueueRow& queue, const NewJob& job, Key key) {
    const Deduplication& rule = *job.spec.opts.deduplication;
    std::optional<WallTime> expiry =
        rule.ttl && !rule.keep_last_if_active ? std::optional(tx.now + *rule.ttl) : std::nullopt;
    clear_expired_ids(tx);
    std::string own_id = job.spec.opts.id;
    complete_id(own_id, key);
    const auto take_id = [&] {
        return tx.db.execute(
                   "INSERT OR IGNORE INTO deduplications (queue, id, holder, holder_id, expires_at)"
                   " VALUES (?, ?, ?, ?, ?)",
                   queue.id, rule.id, key, own_id, expiry) > 0;
    };
    if (take_id()) {
        return std::nullopt;
    }
    Key holder_key = 0;
    std::string holder_id;
    std::optional<WallTime> held_until;
    bool has_next = false;
    const bool held = tx.db
                          .query(
                              "SELECT holder, holder_id, expires_at, next_options NOT NULL"
                              " FROM deduplications WHERE queue = ? AND id = ?",
                              queue.id, rule.id)
                          .next(holder_key, holder_id, held_until, has_next) &&
                      held_until.value_or(WallTime::max()) > tx.now;
    const auto holder = held ? load_job(tx, queue, holder_key) : std::nullopt;
    const auto holder_is = [&](JobState state) { return holder && holder->state() == state; };
    if (held && (!rule.extend || !held_until || !expiry)) {
        expiry = held_until;
    }
    if (held && !(rule.replace && holder_is(JobState::delayed))) {
        tx.db.execute("UPDATE deduplications SET expires_at = ? WHERE queue = ? AND id = ?", expiry, queue.id,
                      rule.id);
        if (rule.keep_last_if_active && (has_next || holder_is(JobState::active))) {
            tx.db.execute(
                "UPDATE deduplications SET (expires_at, next_name, next_options, next_data) = (NULL, ?, ?, ?)"
                " WHERE queue = ? AND id = ?",
                job.spec.name, job.options, job.payload(), queue.id, rule.id);
            link_until_end(tx, holder_key);
        }
        queue.events.add(EventType::deduplicated, holder_id, rule.id);
        return holder_id;
    }
    // The new job also supersedes any that was kept back.
    free_id(tx, queue, rule.id);
    if (holder) {
        remove_job(tx, *holder);
    }
    take_id();
    return std::nullopt;
}

void release_deduplication(Transaction& tx, const JobRow& job, bool removed) {
    if (const auto id = tx.db.value<std::string>("SELECT deduplication FROM jobs WHERE key = ?", job.key)) {
        release_deduplication(tx, job, *id, removed);
    }
}

void release_deduplication(Transaction& tx, const JobRow& job, const std::string& id, bool removed) {
    std::optional<std::string> options;
    JobSpec next;
    if (!tx.db
             .query("SELECT next_name, next_options, next_data FROM deduplications"
                    " WHERE queue = ? AND id = ? AND holder = ? AND (expires_at IS NULL OR ?)",
                    job.queue->id, id, job.key, removed)
             .next(next.name, options, next.data)) {
        return;
    }
    free_id(tx, *job.queue, id);
    if (options) {
        next.opts = decode_options(*options).value();
        // The holder, which may stay, would turn a job with its own id away as a duplicate.
        next.opts.id = next.opts.id == job.id ? "" : next.opts.id;
        add_job(tx, make_job(job.queue->name, std::move(next)));
    }
}

// NOLINTEND(misc-no-recursion)

}  // namespace holdfast::detail::sqlite
