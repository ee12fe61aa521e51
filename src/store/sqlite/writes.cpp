#include "store/sqlite/writes.hpp"

#include <algorithm>
#include <set>

#include <holdfast/jobs/limits.hpp>

#include "store/sqlite/attachments.hpp"
#include "store/sqlite/cursors.hpp"
#include "store/sqlite/flows.hpp"
#include "store/sqlite/lifecycle.hpp"
#include "store/sqlite/tenants.hpp"

namespace holdfast::detail::sqlite {
namespace {

template <class T>
void tighten(std::optional<T>& limit, const std::optional<T>& other) {
    if (other && (!limit || *other < *limit)) {
        limit = other;
    }
}

}  // namespace

WriteStatus JobWriter::apply(QueueRow& queue, const JobWrite& write) {
    // Retention may remove the job as it ends.
    const auto started = start_if_it_matters(tx_, queue, write);
    const WriteStatus status = apply_to_job(queue, write);
    if (started && status == WriteStatus::applied) {
        apply_holdups(tx_, queue, write, *started, reports_);
    }
    return status;
}

std::vector<PaceReport> JobWriter::take_reports() {
    std::vector<PaceReport> reports;
    for (auto& [tenant, report] : std::exchange(reports_, {})) {
        reports.push_back(std::move(report));
    }
    return reports;
}

WriteStatus JobWriter::apply_to_job(QueueRow& queue, const JobWrite& write) {
    if (complete_quickly(queue, write)) {
        return WriteStatus::applied;
    }
    auto job = load_job(tx_, queue, write.lease.handle);
    if (!job || job->state() != JobState::active || job->rank != owner_ || job->token != write.lease.token) {
        return WriteStatus::lost;
    }
    if (const WriteStatus status = check(*job, write); status != WriteStatus::applied) {
        return status;
    }
    if (write.changes) {
        change(*job, *write.changes);
    }
    settle(*job, write.settlement);
    return WriteStatus::applied;
}

/// The usual case, a job that concerns no other and simply completes, takes one statement.
bool JobWriter::complete_quickly(QueueRow& queue, const JobWrite& write) {
    const auto* complete = std::get_if<Complete>(&write.settlement);
    if (!complete || write.changes ||
        tx_.db.execute("UPDATE OR FAIL states SET list = ?, rank = ?, finished_at = ?, result = ?, attempts "
                       "= attempts + 1,"
                       " token = NULL, lease_end = NULL, alone = 0, doom = NULL, error = NULL"
                       " WHERE key = ? AND list = ? AND rank = ? AND token = ? AND NOT linked AND NOT open "
                       "AND pending_children = 0",
                       list_of(queue.id, JobState::completed), queue.back + 1, tx_.now, complete->result,
                       write.lease.handle, list_of(queue.id, JobState::active), owner_,
                       write.lease.token) == 0) {
        return false;
    }
    ++queue.back;
    --queue.count(JobState::active);
    ++queue.count(JobState::completed);
    ++queue.totals.completed;
    if (TenantRow* tenant = tx_.tenants.find(write.lease.tenant_handle)) {
        tenant->leave(JobState::active);
        ++tenant->finished;
    }
    queue.events.add(EventType::completed, write.lease.id, complete->result);
    ended(queue, write.lease.handle, JobState::completed, complete->keep);
    return true;
}

WriteStatus JobWriter::check(const JobRow& job, const JobWrite& write) {
    static const Changes none;
    const Changes& changes = write.changes ? *write.changes : none;
    if (std::holds_alternative<Complete>(write.settlement) && (job.awaits_children() || changes.spawns())) {
        return WriteStatus::children_pending;
    }
    if (changes.cursor &&
        read_cursor(tx_, changes.cursor->partition).version != changes.cursor->read_version) {
        return WriteStatus::cursor_moved;
    }
    if (!changes.logs.empty() && changes.keep_logs == 0 &&
        count_attachments(tx_, job.key, Attachment::log) + changes.logs.size() > limits::log_lines) {
        return WriteStatus::too_many_logs;
    }
    const bool taken = std::ranges::any_of(
        changes.follow_ups, [&](const NewJob& follow_up) { return has_other_parent(tx_, follow_up); });
    return taken ? WriteStatus::child_taken : WriteStatus::applied;
}

void JobWriter::change(JobRow& job, const Changes& changes) {
    bool advanced =
        changes.checkpoint &&
        tx_.db.execute("UPDATE states SET checkpoint = ?1 WHERE key = ?2 AND checkpoint IS NOT ?1",
                       changes.checkpoint, job.key) > 0;
    if (changes.cursor) {
        advanced = advanced || read_cursor(tx_, changes.cursor->partition).value != changes.cursor->value;
        write_cursor(tx_, changes.cursor->partition, changes.cursor->value);
    }
    if (advanced) {
        job.crashes = 0;
        job.postponements = 0;
        job.alone = false;
    }
    if (changes.progress) {
        tx_.db.execute("UPDATE states SET progress = ? WHERE key = ?", changes.progress, job.key);
        job.queue->events.add(EventType::progress, job.id, *changes.progress);
    }
    if (changes.data) {
        tx_.db.execute("UPDATE jobs SET data = ? WHERE key = ?", changes.data, job.key);
    }
    for (const std::string& line : changes.logs) {
        attach(tx_, job.key, Attachment::log, line, changes.keep_logs);
    }
    for (const std::string& piece : changes.output) {
        attach(tx_, job.key, Attachment::output, piece);
        ++job.output_pieces;
    }
    for (const NewJob& follow_up : changes.follow_ups) {
        add_job(tx_, follow_up, follow_up.parent ? &job : nullptr);
    }
}

void JobWriter::settle(JobRow& job, const Settlement& settlement) {
    if (const auto* complete = std::get_if<Complete>(&settlement)) {
        ++job.attempts;
        complete_job(tx_, job, complete->result);
        ended(*job.queue, job.key, JobState::completed, complete->keep);
        return;
    }
    const auto* failure = std::get_if<Fail>(&settlement);
    if (failure || (job.doom && !std::holds_alternative<Continue>(settlement))) {
        job.attempts += failure && failure->uses_attempt ? 1 : 0;
        fail_job(tx_, job, job.doom ? *job.doom : failure->reason);
        ended(*job.queue, job.key, JobState::failed, failure ? failure->keep : Retention{});
        return;
    }
    const auto run_after = [&](Duration delay) {
        delay > Duration{} ? job.delay_until(tx_.now + delay) : job.enqueue(JobRow::End::back);
    };
    if (const auto* retry = std::get_if<Retry>(&settlement)) {
        ++job.attempts;
        record_failure(tx_, job, retry->reason);
        run_after(retry->delay);
    } else if (const auto* postpone = std::get_if<Postpone>(&settlement)) {
        job.postponements += postpone->counted ? 1 : 0;
        run_after(postpone->delay);
    } else if (std::holds_alternative<AwaitChildren>(settlement) && job.awaits_children()) {
        job.await_children();
    } else if (!std::holds_alternative<Continue>(settlement)) {
        job.enqueue(JobRow::End::front);
    }
    save(tx_, job);
}

void JobWriter::ended(QueueRow& queue, Key key, JobState state, const Retention& keep) {
    Retention& strictest = ended_[{&queue, state}];
    if (keep.count == 0U) {
        remove_job(tx_, load_job(tx_, queue, key).value(), Removal::by_retention);
    } else {
        tighten(strictest.count, keep.count);
        tighten(strictest.age, keep.age);
    }
}

void JobWriter::finish() {
    std::set<QueueRow*> queues;
    for (const auto& [list, keep] : ended_) {
        apply_retention(tx_, *list.first, list.second, keep);
        queues.insert(list.first);
    }
    for (QueueRow* queue : queues) {
        if (queue->count(JobState::waiting) + queue->count(JobState::active) == 0) {
            queue->events.add(EventType::drained);
        }
    }
}

}  // namespace holdfast::detail::sqlite
