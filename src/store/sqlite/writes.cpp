#include "store/sqlite/writes.hpp"

#include <algorithm>
#include <set>

#include <holdfast/jobs/limits.hpp>

#include "store/sqlite/attachments.hpp"
#include "store/sqlite/completions.hpp"
#include "store/sqlite/cursors.hpp"
#include "store/sqlite/flows.hpp"
#include "store/sqlite/lifecycle.hpp"
#include "store/sqlite/runs.hpp"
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

std::vector<WriteStatus> JobWriter::apply(std::span<const std::string> queues,
                                          std::span<const JobWrite> writes) {
    std::vector<WriteStatus> statuses;
    statuses.reserve(writes.size());
    for (const auto run : runs_of(writes, complete_alike)) {
        QueueRow* queue = tx_.find_queue(queues[run.front().lease.queue]);
        if (!queue) {
            statuses.insert(statuses.end(), run.size(), WriteStatus::lost);
            continue;
        }
        const std::vector<bool> completed = complete_together(tx_, *queue, owner_, run);
        for (std::size_t index = 0; index < run.size(); ++index) {
            statuses.push_back(apply_one(*queue, run[index], completed[index]));
        }
    }
    return statuses;
}

WriteStatus JobWriter::apply_one(QueueRow& queue, const JobWrite& write, bool completed) {
    // Retention may remove the job as it ends.
    const auto started = start_if_it_matters(tx_, queue, write);
    if (completed) {
        ended(queue, write.lease.handle, JobState::completed, std::get<Complete>(write.settlement).keep);
    }
    const WriteStatus status = completed ? WriteStatus::applied : apply_to_job(queue, write);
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
    auto job = load_job(tx_, queue, write.lease.handle);
    if (!job || job->state() != JobState::active || job->rank != owner_ || job->token != write.lease.token) {
        return WriteStatus::lost;
    }
    if (const WriteStatus status = check(*job, write); status != WriteStatus::applied) {
        return status;
    }
    const JobRow loaded = *job;
    if (write.changes) {
        change(*job, *write.changes);
    }
    if (write.settles()) {
        settle(*job, write.settlement);
    } else if (*job != loaded) {
        save(tx_, *job);
    }
    return WriteStatus::applied;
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
    if (failure || job.doom) {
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
    } else {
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
