#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/monitoring.hpp"
#include "cli/shared_options.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct ScheduleArguments : QueueArguments {
    using QueueArguments::QueueArguments;

    std::optional<std::string> id;
    ScheduleRule rule;
    JobSpec job;
    bool remove = false;
};

std::string rule_text(const ScheduleRule& rule) {
    return rule.cron.empty() ? "every " + format_duration(rule.every)
                             : fmt::format("{} ({})", rule.cron, rule.time_zone);
}

Result<> print_schedules(const std::vector<Schedule>& schedules, bool json) {
    Table table({"SCHEDULE", "RULE", "NEXT TURN", "TURNS", "NAME", "DATA"});
    for (const Schedule& schedule : schedules) {
        HOLDFAST_TRY(json ? print_line(detail::schedule_json(schedule).str())
                          : table.add({schedule.id, rule_text(schedule.rule), local_time(schedule.next_due),
                                       std::to_string(schedule.turns - 1), schedule.job.name,
                                       printable(schedule.job.data, 40)}));
    }
    return json ? Result<>() : table.finish();
}

Result<> change_or_list(const ScheduleArguments& arguments) {
    const bool sets = arguments.rule != ScheduleRule{} || arguments.job != JobSpec{};
    if ((sets || arguments.remove) && !arguments.id) {
        return fail(Error::invalid_input("give the schedule an id: holdfast schedule QUEUE ID …"));
    }
    const Queue queue = HOLDFAST_TRY(
        arguments.store.queue(arguments.queue, sets ? StoreOptions::Create::yes : StoreOptions::Create::no));
    if (arguments.remove) {
        HOLDFAST_TRY(queue.remove_schedule(*arguments.id));
        record_change(queue.client(),
                      fmt::format("removed schedule '{}' of queue '{}'", *arguments.id, queue.name()));
        return {};
    }
    if (sets) {
        const Schedule set = HOLDFAST_TRY(queue.set_schedule(*arguments.id, arguments.rule, arguments.job));
        record_change(queue.client(), fmt::format("set schedule '{}' of queue '{}': {}", set.id, queue.name(),
                                                  rule_text(set.rule)));
        return print_schedules({set}, arguments.json);
    }
    auto schedules = HOLDFAST_TRY(queue.schedules());
    std::erase_if(schedules, [&](const Schedule& schedule) {
        return schedule.id != arguments.id.value_or(schedule.id);
    });
    if (arguments.id && schedules.empty()) {
        return fail(Error::not_found(fmt::format(
            "there is no schedule '{}'; to make it, add --every or --cron", printable(*arguments.id))));
    }
    return print_schedules(schedules, arguments.json);
}

ExitStatus schedule(const ScheduleArguments& arguments) {
    return change_or_list(arguments).map([] { return 0; });
}

}  // namespace

void describe_schedule(const Program& program) {
    auto arguments = std::make_shared<ScheduleArguments>(program);
    const Command command = program.add("schedule", "List, set or remove a queue's repeating jobs");
    arguments->describe(command)
        .argument("ID", "The schedule's id. With none, all are listed", into(arguments->id),
                  Command::Need::optional)
        .option("--every", "DURATION", "Run now, and then at this interval", into(arguments->rule.every))
        .option("--cron", "RULE", "Run at these times, such as '0 9 * * mon-fri'", into(arguments->rule.cron))
        .option("--tz", "ZONE", "For --cron, such as Europe/Oslo (UTC)", into(arguments->rule.time_zone))
        .option("--limit", "N", "End after so many turns", into(arguments->rule.limit))
        .flag("--remove", "Remove the schedule and its next turn", arguments->remove)
        .option("--data", "JSON", "Each job's payload ({})", into(arguments->job.data))
        .exclusive({"--every", "--cron", "--remove"});
    describe_job(command, arguments->job);
    command.runs(arguments, schedule);
}

}  // namespace holdfast::cli
