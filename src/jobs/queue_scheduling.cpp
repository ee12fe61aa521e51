// The calls on Queue that concern schedules.

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/queue_state.hpp"
#include "jobs/turns.hpp"

namespace holdfast {
namespace {

/// A write is out of date only when a worker took a turn between the read and it, so a few tries are plenty.
constexpr int schedule_tries = 100;

Error schedule_busy(const std::string& id) {
    return Error::transient(fmt::format("schedule '{}' keeps changing", printable(id)));
}

Result<> validate_schedule(const Queue& queue, const Schedule& schedule) {
    HOLDFAST_TRY(detail::validate_label("the schedule's id", schedule.id));
    HOLDFAST_TRY(detail::validate_rule(schedule.rule));
    const JobOptions& options = schedule.job.opts;
    if (!options.id.empty() || options.delay != Duration{} || options.deduplication) {
        return fail(Error::invalid_input("a schedule's job cannot have an id, a delay or deduplication"));
    }
    return queue.state().admit(queue.name(), schedule.job);
}

}  // namespace

Result<Schedule> Queue::set_schedule(const std::string& id, const ScheduleRule& rule, JobSpec job) const {
    detail::Store* store = HOLDFAST_TRY(state_->store());
    detail::ScheduleWrite write{.schedule = {.id = id, .rule = rule, .job = std::move(job)},
                                .withdraw_turn = true};
    Schedule& schedule = write.schedule;
    HOLDFAST_TRY(validate_schedule(*this, schedule));
    schedule.job = detail::make_job(name(), std::move(schedule.job)).spec;
    for (int tries = 0; tries < schedule_tries; ++tries) {
        const auto stored = HOLDFAST_TRY(store->schedules(name(), id));
        write.read_due = stored.empty() ? std::nullopt : std::optional(stored.front().next_due);
        if (!stored.empty() && stored.front().rule == rule) {
            schedule.next_due = stored.front().next_due;
            schedule.turns = stored.front().turns;
        } else {
            const auto due = HOLDFAST_TRY(detail::next_free_turn(*store, name(), schedule, {}));
            if (!due) {
                return fail(
                    Error::invalid_input(fmt::format("schedule '{}' would never run", printable(id))));
            }
            schedule.next_due = *due;
            schedule.turns = 1;
        }
        write.turn = detail::make_turn(name(), schedule);
        if (HOLDFAST_TRY(store->write_schedule(name(), write))) {
            return schedule;
        }
    }
    return fail(schedule_busy(id));
}

Result<> Queue::remove_schedule(const std::string& id) const {
    detail::Store* store = HOLDFAST_TRY(state_->store());
    for (int tries = 0; tries < schedule_tries; ++tries) {
        const auto stored = HOLDFAST_TRY(store->schedules(name(), id));
        if (stored.empty()) {
            return fail(Error::not_found(
                fmt::format("there is no schedule '{}' in queue '{}'", printable(id), printable(name()))));
        }
        const Schedule& schedule = stored.front();
        if (HOLDFAST_TRY(store->write_schedule(
                name(), {.schedule = schedule, .read_due = schedule.next_due, .withdraw_turn = true}))) {
            return {};
        }
    }
    return fail(schedule_busy(id));
}

Result<std::vector<Schedule>> Queue::schedules() const {
    return HOLDFAST_TRY(state_->store())->schedules(name(), {});
}

}  // namespace holdfast
