#include "jobs/record_json.hpp"

#include <holdfast/core/units.hpp>

namespace holdfast::detail {

JsonLine job_json(const JobRecord& job) {
    JsonLine line;
    line.text("id", job.id).text("name", job.name).text("state", to_string(job.state));
    line.text("tenant", job.tenant.empty() ? std::nullopt : std::optional<std::string_view>(job.tenant));
    line.json("data", job.data).json("result", job.result).text("error", job.error);
    line.number("attempts_made", job.attempts_made).text("checkpoint", job.checkpoint);
    line.json("progress", job.progress).json("opts", job.options).number("crashes", job.crashes);
    line.time("created_at", job.created_at).time("due_at", job.due_at);
    line.time("started_at", job.started_at).time("finished_at", job.finished_at);
    line.json("parent", job.parent
                            ? JsonLine().text("queue", job.parent->queue).text("id", job.parent->id).str()
                            : "null");
    return line;
}

JsonLine schedule_json(const Schedule& schedule) {
    const ScheduleRule& rule = schedule.rule;
    JsonLine line;
    line.text("id", schedule.id).text("name", schedule.job.name).json("data", schedule.job.data);
    rule.cron.empty() ? line.text("every", format_duration(rule.every))
                      : line.text("cron", rule.cron).text("tz", rule.time_zone);
    line.time("next_due", schedule.next_due).number("turns", schedule.turns - 1).number("limit", rule.limit);
    return line;
}

JsonLine counts_json(const QueueStatus& status) {
    JsonLine counts;
    for (const JobState state : job_states) {
        counts.number(to_string(state), status.count(state));
    }
    return counts;
}

}  // namespace holdfast::detail
