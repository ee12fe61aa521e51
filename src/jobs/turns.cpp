#include "jobs/turns.hpp"

#include <fmt/core.h>

#include <holdfast/core/units.hpp>
#include <holdfast/jobs/limits.hpp>

#include "core/try.hpp"
#include "jobs/cron.hpp"
#include "jobs/names.hpp"

namespace holdfast::detail {

Result<> validate_rule(const ScheduleRule& rule) {
    HOLDFAST_TRY(validate_duration("the schedule's interval", rule.every));
    if (rule.cron.empty() == (rule.every == Duration{})) {
        return fail(Error::invalid_input("a schedule takes either an interval or a cron expression"));
    }
    constexpr WallTime latest = std::chrono::sys_days{std::chrono::year{3000} / 1 / 1};
    for (const auto& date : {rule.start, rule.end}) {
        if (date && (*date < WallTime{} || *date > latest)) {
            return fail(Error::invalid_input("a schedule's start and end must be in the years 1970 to 2999"));
        }
    }
    HOLDFAST_TRY(validate_size("the cron expression", rule.cron.size(), limits::name_bytes));
    return validate_label("the time zone", rule.time_zone);
}

Result<std::optional<WallTime>> next_turn(const ScheduleRule& rule, std::optional<WallTime> previous,
                                          WallTime now) {
    const WallTime after = std::max(previous ? std::max(*previous, now) : now - Duration{1},
                                    rule.start.value_or(now) - Duration{1});
    std::optional<WallTime> due;
    if (rule.cron.empty()) {
        const WallTime origin = previous.value_or(rule.start.value_or(now));
        due = origin > after ? origin : origin + rule.every * ((after - origin) / rule.every + 1);
    } else {
        due = HOLDFAST_TRY(Cron::parse(rule.cron, rule.time_zone)).next_after(after);
    }
    return due > rule.end.value_or(WallTime::max()) ? std::nullopt : due;
}

std::string turn_id(const std::string& schedule, WallTime due) {
    return fmt::format("repeat:{}:{}", schedule, due.time_since_epoch().count());
}

Result<std::optional<WallTime>> next_free_turn(Store& store, const std::string& queue,
                                               const Schedule& schedule, std::optional<WallTime> previous) {
    const WallTime now = HOLDFAST_TRY(store.now());
    while (true) {
        const auto due = HOLDFAST_TRY(next_turn(schedule.rule, previous, now));
        const std::string id = turn_id(schedule.id, due.value_or(WallTime{}));
        const auto taken = HOLDFAST_TRY(store.get(queue, {&id, 1}, true)).front();
        if (!due || !taken || !taken->started_at) {
            return due;
        }
        previous = due;
    }
}

NewJob make_turn(const std::string& queue, const Schedule& schedule) {
    JobSpec spec = schedule.job;
    spec.opts.id = turn_id(schedule.id, schedule.next_due);
    return make_job(queue, std::move(spec));
}

Result<> advance_schedule(Store& store, const JobRef& claimed, const std::string& schedule) {
    auto found = HOLDFAST_TRY(store.schedules(claimed.queue, schedule));
    if (found.empty() || turn_id(schedule, found.front().next_due) != claimed.id) {
        return {};
    }
    ScheduleWrite write{.schedule = std::move(found.front())};
    Schedule& next = write.schedule;
    write.read_due = next.next_due;
    const auto due = HOLDFAST_TRY(next_free_turn(store, claimed.queue, next, next.next_due));
    if (due && (next.rule.limit == 0 || next.turns < next.rule.limit)) {
        next.next_due = *due;
        ++next.turns;
        write.turn = make_turn(claimed.queue, next);
    }
    HOLDFAST_TRY(store.write_schedule(claimed.queue, write));
    return {};
}

}  // namespace holdfast::detail
