#include "store/sqlite/schedules.hpp"

#include "jobs/options_json.hpp"
#include "store/sqlite/lifecycle.hpp"

namespace holdfast::detail::sqlite {

std::vector<Schedule> read_schedules(Transaction& tx, const std::string& name,
                                     const std::optional<std::string>& id) {
    std::vector<Schedule> schedules;
    const QueueRow* queue = tx.find_queue(name);
    const std::string first = id.value_or("");
    Rows rows = tx.db.query(
        "SELECT id, every, cron, time_zone, start_at, end_at, turn_limit, next_due, turns, name, data,"
        " options FROM schedules WHERE queue = ? AND id >= ? ORDER BY id",
        queue ? queue->id : 0, first);
    for (Schedule schedule; rows.next(schedule.id) && schedule.id == id.value_or(schedule.id);) {
        ScheduleRule& rule = schedule.rule;
        std::string options;
        rows.read(rule.every, rule.cron, rule.time_zone, rule.start, rule.end, rule.limit, schedule.next_due,
                  schedule.turns, schedule.job.name, schedule.job.data, options);
        schedule.job.opts = decode_options(options).value();
        schedules.push_back(schedule);
    }
    return schedules;
}

bool write_schedule(Transaction& tx, const std::string& name, const ScheduleWrite& write) {
    QueueRow& queue = tx.find_or_create_queue(name);
    const Schedule& schedule = write.schedule;
    std::optional<WallTime> stored_due;
    Key stored_turn = 0;
    std::ignore =
        tx.db.query("SELECT next_due, turn FROM schedules WHERE queue = ? AND id = ?", queue.id, schedule.id)
            .next(stored_due, stored_turn);
    if (stored_due != write.read_due) {
        return false;
    }
    const auto old_turn = write.withdraw_turn ? load_job(tx, queue, stored_turn) : std::nullopt;
    if (old_turn && old_turn->state() != JobState::active) {
        remove_job(tx, *old_turn);
    }
    if (!write.turn) {
        tx.db.execute("DELETE FROM schedules WHERE queue = ? AND id = ?", queue.id, schedule.id);
        return true;
    }
    const std::string turn =
        add_job(tx, *write.turn, nullptr, Turn{.schedule = schedule.id, .due = schedule.next_due});
    const ScheduleRule& rule = schedule.rule;
    tx.db.execute("REPLACE INTO schedules VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", queue.id,
                  schedule.id, rule.every, rule.cron, rule.time_zone, rule.start, rule.end, rule.limit,
                  schedule.next_due, schedule.turns, find_key(tx, queue, turn), schedule.job.name,
                  encode_options(schedule.job.opts), schedule.job.data);
    return true;
}

bool is_next_turn(Transaction& tx, const JobRow& job) {
    return job.id.starts_with("repeat:") && tx.db.value<Key>(
                                                "SELECT turn FROM schedules WHERE queue = ? AND id = (SELECT "
                                                "schedule FROM jobs WHERE key = ?)",
                                                job.queue->id, job.key) == job.key;
}

std::uint64_t count_delayed_turns(Transaction& tx, const QueueRow& queue) {
    return tx.db
        .value<std::uint64_t>(
            "SELECT count(*) FROM schedules CROSS JOIN states ON key = turn WHERE queue = ? AND list = ?",
            queue.id, list_of(queue.id, JobState::delayed))
        .value();
}

}  // namespace holdfast::detail::sqlite
