#include "store/sqlite/operations.hpp"

#include <algorithm>
#include <thread>

#include "core/try.hpp"
#include "store/sqlite/attachments.hpp"
#include "store/sqlite/flows.hpp"
#include "store/sqlite/lifecycle.hpp"
#include "store/sqlite/runs.hpp"
#include "store/sqlite/schedules.hpp"

namespace holdfast::detail::sqlite {
namespace {

void revive(JobRow& job) {
    job.earlier_attempts = job.attempts;
    job.crashes = 0;
    job.postponements = 0;
    job.finished_at.reset();
    job.error.reset();
    job.awaits_children() ? job.await_children() : job.enqueue(JobRow::End::back);
}

OperationStatus operate_on(Transaction& tx, JobRow& job, Operation operation) {
    const JobState state = job.state();
    if ((operation == Operation::cancel && is_finished(state)) ||
        (operation == Operation::retry && state != JobState::failed) ||
        (operation == Operation::remove && state == JobState::active)) {
        return OperationStatus::wrong_state;
    }
    if (operation == Operation::retry) {
        revive(job);
        save(tx, job);
    } else if (is_next_turn(tx, job)) {
        return OperationStatus::next_turn;
    } else if (operation == Operation::remove) {
        remove_job(tx, job);
    } else if (state == JobState::active) {
        doom(job, std::string(cancelled_reason));
        save(tx, job);
    } else {
        fail_job(tx, job, std::string(cancelled_reason));
    }
    return OperationStatus::done;
}

/// Deletes all rows of the jobs with these keys, and tells nobody.
void delete_range(Transaction& tx, Key first, Key last) {
    tx.db.execute("DELETE FROM attachments WHERE job BETWEEN ? AND ?", first, last);
    tx.db.execute("DELETE FROM children WHERE parent BETWEEN ? AND ?", first, last);
    tx.db.execute("DELETE FROM states WHERE key BETWEEN ? AND ?", first, last);
    tx.db.execute("DELETE FROM jobs WHERE key BETWEEN ? AND ?", first, last);
}

std::uint64_t remove_oldest(Transaction& tx, QueueRow& queue, JobState state, WallTime cutoff,
                            std::uint64_t most) {
    const List list = list_of(queue.id, state);
    std::vector<Key> plain;
    std::vector<Key> linked;
    {
        Rows rows = tx.db.query(
            "SELECT key, linked, tenant, finished_at FROM states WHERE list = ? ORDER BY rank LIMIT ?", list,
            most);
        bool is_linked = false;
        TenantId tenant = 0;
        WallTime finished;
        for (Key key = 0; rows.next(key, is_linked, tenant, finished) && finished <= cutoff;) {
            (is_linked ? linked : plain).push_back(key);
            if (!is_linked) {
                JobRow{.queue = &queue, .tenant = tx.tenants.find(tenant), .list = list}.uncount();
            }
        }
    }
    // Jobs finish in about the order of their keys, so most go in long runs.
    std::ranges::sort(plain);
    for (const auto run : runs_of<Key>(plain, [](Key previous, Key next) { return next == previous + 1; })) {
        delete_range(tx, run.front(), run.back());
    }
    for (const Key key : linked) {
        remove_job(tx, load_job(tx, queue, key).value(), Removal::by_cleaning);
    }
    return plain.size() + linked.size();
}

}  // namespace

void configure_queue(Transaction& tx, const std::string& name, const QueueSettings& settings) {
    QueueRow& queue = tx.find_or_create_queue(name);
    QueueStatus& status = queue.status;
    if (settings.paused) {
        status.paused = *settings.paused;
        queue.probing = status.paused ? queue.probing : Probing{};
        queue.events.add(status.paused ? EventType::paused : EventType::resumed);
    }
    status.concurrency = settings.concurrency.value_or(status.concurrency);
    status.rate = settings.rate.value_or(status.rate);
    queue.has_news = true;
}

std::uint64_t retry_failed_jobs(Transaction& tx, const std::string& name, std::uint64_t most) {
    QueueRow* queue = tx.find_queue(name);
    if (!queue) {
        return 0;
    }
    std::vector<NewPlace> places;
    JobRow job{.queue = queue};
    TenantId tenant = 0;
    for (Rows rows =
             tx.db.query("SELECT key, list, priority, open, pending_children, states.tenant, custom_id"
                         " FROM states CROSS JOIN jobs USING (key) WHERE list = ? ORDER BY rank",
                         list_of(queue->id, JobState::failed));
         places.size() < std::min(most, limits::jobs_per_commit) &&
         rows.next(job.key, job.list, job.priority, job.open, job.pending_children, tenant, job.id);) {
        complete_id(job.id, job.key);
        job.tenant = tx.tenants.find(tenant);
        revive(job);
        places.push_back({job.key, job.list, job.rank});
    }
    save_places(
        tx, places,
        "UPDATE OR FAIL states SET list = ?, rank = key + ?, earlier_attempts = attempts, crashes = 0,"
        " postponements = 0, finished_at = NULL, error = NULL WHERE key BETWEEN ? AND ?");
    return places.size();
}

std::vector<OperationStatus> operate_on_jobs(Transaction& tx, const std::string& name, Operation operation,
                                             std::span<const std::string> ids, std::optional<JobState> only) {
    std::vector<OperationStatus> statuses;
    for (const std::string& id : ids) {
        auto job = find_job(tx, {.queue = name, .id = id});
        if (!job) {
            statuses.push_back(OperationStatus::not_found);
        } else {
            statuses.push_back(only && job->state() != only ? OperationStatus::wrong_state
                                                            : operate_on(tx, *job, operation));
        }
    }
    return statuses;
}

Result<std::uint64_t> remove_finished_jobs(File& file, const std::string& name, JobState state,
                                           WallTime cutoff, std::uint64_t most) {
    constexpr std::uint64_t jobs_per_step = 5000;
    std::uint64_t removed = 0;
    for (std::uint64_t last = jobs_per_step; last == jobs_per_step && removed < most; removed += last) {
        if (removed > 0) {
            // Gives other writers their turn.
            std::this_thread::sleep_for(Duration{1});
        }
        last = HOLDFAST_TRY(file.write([&](Transaction& tx) {
            QueueRow* queue = tx.find_queue(name);
            return queue ? remove_oldest(tx, *queue, state, cutoff, std::min(most - removed, jobs_per_step))
                         : 0;
        }));
        // Step by step, since SQLite searches all free pages for each one that it gives back.
        file.shrink();
    }
    return removed;
}

bool destroy_part_of_queue(Transaction& tx, const std::string& name) {
    QueueRow* queue = tx.find_queue(name);
    if (!queue) {
        return true;
    }
    queue->status.paused = true;
    const Key first = key_of(queue->id, 0);
    const Key end = key_of(queue->id, last_number);
    // Output can be gigabytes, so it goes first and in parts of its own.
    if (delete_some_attachments(tx, first, end)) {
        return false;
    }
    Key last = first;
    std::vector<Key> linked;
    {
        Rows rows = tx.db.query(
            "SELECT key, list, linked, tenant FROM states WHERE key BETWEEN ? AND ? LIMIT 5000", first, end);
        List list = 0;
        TenantId tenant = 0;
        for (bool is_linked = false; rows.next(last, list, is_linked, tenant);) {
            JobRow{.queue = queue, .tenant = tx.tenants.find(tenant), .list = list}.uncount();
            if (is_linked) {
                linked.push_back(last);
            }
        }
    }
    tx.db.execute("DELETE FROM children WHERE parent BETWEEN ? AND ?", first, last);
    for (const Key key : linked) {
        tell_parent(tx, load_job(tx, *queue, key).value(), ChildEnd::removed, removed_reason);
    }
    delete_range(tx, first, last);
    if (last == first) {
        tx.db.execute("DELETE FROM events WHERE key BETWEEN ? AND ?", first, end);
        tx.db.execute("DELETE FROM deduplications WHERE queue = ?", queue->id);
        tx.db.execute("DELETE FROM schedules WHERE queue = ?", queue->id);
        tx.db.execute("DELETE FROM lanes WHERE queue = ?", queue->id);
        tx.db.execute("DELETE FROM queues WHERE id = ?", queue->id);
    }
    return last == first;
}

}  // namespace holdfast::detail::sqlite
