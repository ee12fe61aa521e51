#include <fmt/format.h>

#include <holdfast/ops/processes.hpp>

#include "cli/commands.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

Result<> add_process(Table& table, const ops::ProcessRecord& process) {
    std::vector<std::string> queues;
    std::size_t held = 0;
    std::size_t slots = 0;
    for (const ops::WorkerRecord& worker : process.workers) {
        held += worker.held;
        slots += worker.slots;
        std::ranges::transform(worker.queues, std::back_inserter(queues), &ops::QueueWork::queue);
    }
    std::vector<std::string> troubles;
    if (!process.health.reason.empty()) {
        troubles.push_back(process.health.reason);
    }
    for (const auto& [breaker, state] : process.breakers) {
        if (state != policy::BreakerState::closed) {
            troubles.push_back(fmt::format("{}{}{} is {}", breaker.dependency,
                                           breaker.tenant.empty() ? "" : "/", breaker.tenant,
                                           to_string(state)));
        }
    }
    return table.add({process.id, process.name, fmt::format("{}", fmt::join(queues, ",")),
                      fmt::format("{}/{}", held, slots),
                      troubles.empty() ? "ok" : fmt::format("{}", fmt::join(troubles, "; "))});
}

ExitStatus list_workers(const QueueArguments& arguments) {
    const Client client = HOLDFAST_TRY(arguments.store.open(StoreOptions::Create::no));
    Table table;
    HOLDFAST_TRY(arguments.json ? Result<>() : table.add({"PROCESS", "NAME", "QUEUES", "JOBS", "STATE"}));
    for (const ops::ProcessRecord& process : HOLDFAST_TRY(ops::list_processes(client))) {
        HOLDFAST_TRY(arguments.json ? print_line(to_json(process)) : add_process(table, process));
    }
    return table.finish().map([] { return 0; });
}

}  // namespace

void describe_workers(const Program& program) {
    auto arguments = std::make_shared<QueueArguments>(program);
    program.add("workers", "List the processes that work on the store, with their load and breakers")
        .flag("--json", "Print JSON Lines", arguments->json)
        .runs(arguments, list_workers);
}

}  // namespace holdfast::cli
