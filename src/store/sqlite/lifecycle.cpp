#include "store/sqlite/lifecycle.hpp"

#include <limits>

#include <fmt/core.h>

#include <holdfast/jobs/limits.hpp>

#include "jobs/store.hpp"
#include "store/sqlite/attachments.hpp"
#include "store/sqlite/deduplication.hpp"
#include "store/sqlite/flows.hpp"
#include "store/sqlite/tenants.hpp"

namespace holdfast::detail::sqlite {
namespace {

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
    tx.db.execute(
        "INSERT OR FAIL INTO states (key, list, rank, tenant, priority, linked, open, pending_children,"
        " attempts) VALUES (?, ?, ?, ?, ?, ?, ?, 0, 0)",
        row.key, row.list, row.rank, row.tenant ? std::optional(row.tenant->id) : std::nullopt, row.priority,
        row.linked, row.open);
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

// NOLINTNEXTLINE(misc-no-recursion): a replaced job has given up its id, so removing it adds none
std::string add_job(Transaction& tx, const NewJob& job, JobRow* parent, std::optional<Turn> turn) {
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
    row.linked = parent || options.deduplication;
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

std::vector<std::string> add_jobs(Transaction& tx, std::span<const NewJob> jobs) {
    std::vector<std::string> ids;
    ids.reserve(jobs.size());
    for (const NewJob& job : jobs) {
        if (const auto refusal = quota_refusal(tx, job)) {
            if (!job.single) {
                throw BadResult(*refusal);
            }
            ids.emplace_back();
            continue;
        }
        if (!job.parent) {
            ids.push_back(add_job(tx, job));
            continue;
        }
        auto parent = find_job(tx, *job.parent);
        if (!parent || !parent->open) {
            ids.push_back(job.spec.opts.id);
            continue;
        }
        if (has_other_parent(tx, job)) {
            throw BadResult(child_taken_error(job));
        }
        ids.push_back(add_job(tx, job, &*parent));
        parent->open = !job.closes_parent;
        release_if_ready(tx, *parent);
        save(tx, *parent);
    }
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

// NOLINTNEXTLINE(misc-no-recursion): see add_job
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
                                ? first_keys(tx, queue, state, std::numeric_limits<std::int64_t>::max(), 1)
                                : std::vector<Key>();
        const auto job = oldest.empty() ? std::nullopt : load_job(tx, queue, oldest.front());
        if (!job || (!too_many && job->finished_at > tx.now - *keep.age)) {
            return;
        }
        remove_job(tx, *job, Removal::by_retention);
    }
}

}  // namespace holdfast::detail::sqlite
