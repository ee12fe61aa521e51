#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct StatusArguments {
    const StoreOptions& store;
    std::optional<std::string> queue{};
    bool json = false;
};

std::string describe_limits(const QueueStatus& status) {
    std::vector<std::string> notes;
    if (status.paused) {
        notes.emplace_back("paused");
    }
    if (status.probing) {
        notes.emplace_back("held by an open breaker");
    }
    if (status.concurrency > 0) {
        notes.push_back(fmt::format("{} at once", status.concurrency));
    }
    if (status.rate.max > 0) {
        notes.push_back(fmt::format("{} per {}", status.rate.max, format_duration(status.rate.window)));
    }
    return fmt::to_string(fmt::join(notes, ", "));
}

ExitStatus show_queues(const StatusArguments& arguments) {
    const auto client = arguments.store.open(StoreOptions::Create::no);
    if (!client && !arguments.store.is_unused_default(client.error())) {
        return fail(client.error());
    }
    std::vector<std::string> names;
    if (arguments.queue) {
        names = {*arguments.queue};
    } else if (client) {
        names = HOLDFAST_TRY(client->queues());
    }
    Table table(
        {"QUEUE", "WAITING", "ACTIVE", "DELAYED", "WAITING-CHILDREN", "COMPLETED", "FAILED", "LIMITS"});
    JsonLine all;
    for (const std::string& name : names) {
        const QueueStatus status = client ? HOLDFAST_TRY(client->queue(name).status()) : QueueStatus{};
        std::vector<std::string> row{name};
        for (const JobState state : job_states) {
            row.push_back(std::to_string(status.count(state)));
        }
        row.push_back(describe_limits(status));
        all.object(name, detail::counts_json(status));
        HOLDFAST_TRY(arguments.json ? Result<>() : table.add(row));
    }
    return (arguments.json ? print_line(all.str()) : table.finish()).map([] { return 0; });
}

}  // namespace

void describe_status(const Program& program) {
    auto arguments = std::make_shared<StatusArguments>(StatusArguments{.store = program.store});
    program.add("status", "Count the jobs in each state")
        .argument("QUEUE", "By default, all queues", into(arguments->queue), Command::Need::optional)
        .flag("--json", "Print JSON", arguments->json)
        .runs(arguments, show_queues);
}

}  // namespace holdfast::cli
