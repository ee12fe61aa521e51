// `retry`, `cancel` and `remove`, which work on jobs by id.

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/monitoring.hpp"
#include "cli/terminal.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct OperateArguments : QueueArguments {
    using QueueArguments::QueueArguments;

    Result<> (Queue::*operation)(const std::string&) const = nullptr;
    /// Such as "retried".
    std::string done;
    std::vector<std::string> ids;
    bool all = false;
};

ExitStatus operate(const OperateArguments& arguments) {
    if (arguments.all != arguments.ids.empty()) {
        return fail(Error::invalid_input("give either the ids of jobs or --all"));
    }
    const Queue queue = HOLDFAST_TRY(arguments.store.queue(arguments.queue));
    std::uint64_t count = arguments.all ? HOLDFAST_TRY(queue.retry_all()) : 0;
    int status = 0;
    std::vector<std::string_view> changed;
    // One wrong id does not hold up the others.
    for (const std::string& id : arguments.ids) {
        if (const Result<> outcome = (queue.*arguments.operation)(id)) {
            ++count;
            changed.emplace_back(id);
        } else {
            tell(outcome.error().message);
            status = std::max(status, exit_status_for(outcome.error()));
        }
    }
    if (count > 0) {
        record_change(queue.client(),
                      fmt::format("{} in queue '{}': {}", arguments.done, queue.name(),
                                  arguments.all ? fmt::format("all {} failed jobs", count)
                                                : fmt::format("job {}", fmt::join(changed, ", "))));
    }
    HOLDFAST_TRY(print_count(arguments.done, count, arguments.json));
    return status;
}

}  // namespace

void describe_operations(const Program& program) {
    const auto describe = [&](const char* name, const char* summary, auto operation, const char* done) {
        auto arguments = std::make_shared<OperateArguments>(program);
        arguments->operation = operation;
        arguments->done = done;
        const bool takes_all = operation == &Queue::retry;
        const Command command = program.add(name, summary);
        arguments->describe(command).arguments("ID", "The jobs' ids", arguments->ids,
                                               takes_all ? Command::Need::optional : Command::Need::required);
        if (takes_all) {
            command.flag("--all", "Every failed job of the queue", arguments->all);
        }
        command.runs(arguments, operate);
    };
    describe("retry", "Run failed jobs again, with their full attempts", &Queue::retry, "retried");
    describe("cancel", "Fail jobs and their unfinished children, stopping those that run", &Queue::cancel,
             "cancelled");
    describe("remove", "Delete jobs that are not running, and their unfinished children", &Queue::remove,
             "removed");
}

}  // namespace holdfast::cli
