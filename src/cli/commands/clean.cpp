#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/monitoring.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct CleanArguments : QueueArguments {
    using QueueArguments::QueueArguments;

    JobState state = JobState::completed;
    Duration age{};
};

ExitStatus clean(const CleanArguments& arguments) {
    const Queue queue = HOLDFAST_TRY(arguments.store.queue(arguments.queue));
    const std::uint64_t removed = HOLDFAST_TRY(queue.clean(arguments.state, arguments.age));
    if (removed > 0) {
        record_change(queue.client(), fmt::format("cleaned queue '{}' of {} {} jobs", queue.name(), removed,
                                                  to_string(arguments.state)));
    }
    return print_count("removed", removed, arguments.json).map([] { return 0; });
}

}  // namespace

void describe_clean(const Program& program) {
    auto arguments = std::make_shared<CleanArguments>(program);
    arguments->describe(program.add("clean", "Delete all of a queue's jobs in one state"))
        .option("--state", "STATE", "Any but active (completed)", into(arguments->state, parse_job_state))
        .option("--older-than", "DURATION", "Only those that finished, or else were added, so long ago",
                into(arguments->age))
        .runs(arguments, clean);
}

}  // namespace holdfast::cli
