#include "store/sqlite/lifecycle.hpp"

#include <fmt/core.h>

#include <holdfast/jobs/limits.hpp>

#include "jobs/store.hpp"
#include "store/sqlite/attachments.hpp"
#include "store/sqlite/deduplication.hpp"
#include "store/sqlite/flows.hpp"
#include "store/sqlite/runs.hpp"
#include "store/sqlite/tenants.hpp"

namespace holdfast::detail::sqlite {
namespace {

Linked link_of(const NewJob& job) {
    const auto& rule = job.spec.opts.deduplication;
    // A job that replaces another takes over its time to live, which may be none.
    if (job.parent || (rule && (!rule->ttl || rule->keep_last_if_active || rule->replace))) {
        return Linked::on_end;
    }
    return rule ? Linked::on_removal : Linked::never;
}

void insert_rows(Transaction& tx, const NewJob& job, const JobRow& row, const std::optional<Turn>& turn) {
    const JobOptions& options = job.spec.opts;
    const auto part = [](const auto& whole, auto member) {
        return whole ? std::optional<std::string_view>((*whole).*member) : std::nullopt;
    };
    tx.db.execute("INSERT OR FAIL INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row.key,
                  null_if_empty(options.id), job.spec.name, tx.now, null_if_empty(options.tenant),
                  part(turn, &Turn::schedule), part(options.partition, &Partition::space),
                  part(options.partition, &Partition::key), part(job.parent, &JobRef::queue),
                  part(job.parent, &JobRef::id), options.on_failure,
                  part(options.deduplication, &Deduplication::id), job.options, job.payload());
    tx.new_states.add(tx.db, {.key = row.key,
                              .list = row.list,
                              .rank = row.rank,
                              .tenant = row.tenant ? std::optional(row.tenant->id) : std::nullopt,
                              .priority = row.priority,
                              .linked = link_of(job),
                              .open = row.open});
}

/// As `add_job`, but the caller flushes the new states.
// NOLINTNEXTLINE(misc-no-recursion): a replaced job has given up its id, so removing it adds none
std::string admit(Transaction& tx, const NewJob& job, JobRow* parent, const std::optional<Turn>& turn) {
    const JobOptions& options = job.spec.opts;
    QueueRow& queue = tx.find_or_create_queue(job.queue);
    if (queue.last_job == last_number) {
        throw BadResult(
            Error::permanent(fmt::format("the queue is at its limit of {} jobs added", last_number)));
    }
    JobRow row{.queue = &queue, .key = key_of(queue.id, ++queue.last_job), .id = options.id};
    if (const auto existing = row.id.empty() ? std::nullopt : find_key(tx, queue, row.id)) {
        queue.events.add(EventType::duplicated, row.id);
        if (parent) {
            adopt(tx, *parent, *existing, {.queue = job.queue, .id = row.id}, options.on_failure);
        }
        return row.id;
    }
    complete_id(row.id, row.key);
    if (parent && !expect_child(tx, *parent, {.queue = job.queue, .id = row.id})) {
        // It has run for this parent, and been removed since.
        return row.id;
    }
    if (auto kept = options.deduplication ? deduplicate(tx, queue, job, row.key) : std::nullopt) {
        return *std::move(kept);
    }
    row.tenant = options.tenant.empty() ? nullptr : &tx.tenants.find_or_create(options.tenant);
    row.priority = options.priority;
    row.open = job.opens;
    queue.events.add(EventType::added, row.id, job.spec.name);
    const WallTime due = turn ? turn->due : tx.now + options.delay;
    if (job.opens) {
        row.await_children();
    } else if (due > tx.now) {
        row.delay_until(due);
    } else {
        row.enqueue(options.lifo && options.priority == 0 ? JobRow::End::front : JobRow::End::back);
    }
    insert_rows(tx, job, row, turn);
    return std::move(row.id);
}

/// The caller saves `parent`, which is null if it is gone.
std::string add_if_allowed(Transaction& tx, const NewJob& job, JobRow* parent) {
    if (const auto refusal = quota_refusal(tx, job)) {
        if (!job.single) {
            throw BadResult(*refusal);
        }
        return "";
    }
    if (!job.parent) {
        return admit(tx, job, nullptr, {});
    }
    if (!parent || !parent->open) {
        return job.spec.opts.id;
    }
    if (has_other_parent(tx, job)) {
        throw BadResult(child_taken_error(job));
    }
    std::string id = admit(tx, job, parent, {});
    parent->open = !job.closes_parent;
    release_if_ready(tx, *parent);
    return id;
}

void end_job(Transaction& tx, JobRow& job, JobState state, std::string_view value) {
    const bool completed = state == JobState::completed;
    job.move_to(state, ++job.queue->back);
    ++(completed ? job.queue->totals.completed : job.queue->totals.failed);
    job.finished_at = tx.now;
    job.doom.reset();
    save(tx, job);
    job.queue->events.add(completed ? EventType::completed : EventType::failed, job.id, value);
    if (job.linked) {
        tell_parent(tx, job, completed ? ChildEnd::completed : ChildEnd::failed, value);
        release_deduplication(tx, job, false);
    }
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): see admit
std::string add_job(Transaction& tx, const NewJob& job, JobRow* parent, std::optional<Turn> turn) {
    std::string id = admit(tx, job, parent, turn);
    tx.new_states.flush(tx.db);
    return id;
}

std::vector<std::string> add_jobs(Transaction& tx, std::span<const NewJob> jobs) {
    std::vector<std::string> ids;
    ids.reserve(jobs.size());
    const auto siblings = [](const NewJob& one, const NewJob& next) { return one.parent == next.parent; };
    for (const auto run : runs_of(jobs, siblings)) {
        auto parent = run.front().parent ? find_job(tx, *run.front().parent) : std::nullopt;
        for (const NewJob& job : run) {
            ids.push_back(add_if_allowed(tx, job, parent ? &*parent : nullptr));
        }
        if (parent) {
            save(tx, *parent);
        }
    }
    tx.new_states.flush(tx.db);
    return ids;
}

void complete_job(Transaction& tx, JobRow& job, std::string_view result) {
    job.error.reset();
    end_job(tx, job, JobState::completed, result);
    tx.db.execute("UPDATE states SET result = ? WHERE key = ?", result, job.key);
}

void record_failure(Transaction& tx, JobRow& job, std::string reason) {
    attach(tx, job.key, Attachment::failure, reason, failures_kept);
    job.error = std::move(reason);
}

void fail_job(Transaction& tx, JobRow& job, std::string reason) {
    record_failure(tx, job, std::move(reason));
    end_job(tx, job, JobState::failed, *job.error);
}

// NOLINTNEXTLINE(misc-no-recursion): see admit
void remove_job(Transaction& tx, const JobRow& job, Removal removal) {
    if (removal == Removal::by_operator) {
        job.queue->events.add(EventType::removed, job.id);
    }
    if (job.linked) {
        tell_parent(tx, job, ChildEnd::removed, job.error.value_or(std::string(removed_reason)));
        release_deduplication(tx, job, removal != Removal::by_retention);
    }
    job.uncount();
    tx.db.execute("DELETE FROM jobs WHERE key = ?", job.key);
    tx.db.execute("DELETE FROM states WHERE key = ?", job.key);
    tx.db.execute("DELETE FROM attachments WHERE job = ?", job.key);
    tx.db.execute("DELETE FROM children WHERE parent = ?", job.key);
}

void apply_retention(Transaction& tx, QueueRow& queue, JobState state, const Retention& keep) {
    for (std::size_t removed = 0; removed < limits::jobs_per_commit; ++removed) {
        const bool too_many = keep.count && queue.count(state) > *keep.count;
        const auto oldest = too_many || keep.age
                                ? tx.db.value<Key>("SELECT key FROM states WHERE list = ? ORDER BY rank, key",
                                                   list_of(queue.id, state))
                                : std::nullopt;
        const auto job = oldest ? load_job(tx, queue, *oldest) : std::nullopt;
        if (!job || (!too_many && job->finished_at > tx.now - *keep.age)) {
            return;
        }
        remove_job(tx, *job, Removal::by_retention);
    }
}

}  // namespace holdfast::detail::sqlite
