#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/monitoring.hpp"
#include "cli/shared_options.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct LimitArguments : QueueArguments {
    using QueueArguments::QueueArguments;

    std::optional<std::uint32_t> concurrency;
    std::optional<QueueRate> rate;
};

ExitStatus limit(const LimitArguments& arguments) {
    const Queue queue = HOLDFAST_TRY(arguments.store.queue(arguments.queue));
    HOLDFAST_TRY(arguments.rate ? queue.set_rate(*arguments.rate) : Result<>());
    HOLDFAST_TRY(arguments.concurrency ? queue.set_concurrency(*arguments.concurrency) : Result<>());
    const QueueStatus status = HOLDFAST_TRY(queue.status());
    const std::string rate = detail::format_rate(status.rate);
    if (arguments.rate || arguments.concurrency) {
        record_change(queue.client(),
                      fmt::format("limited queue '{}' to a concurrency of {} and a rate of {}", queue.name(),
                                  status.concurrency, rate));
    }
    if (arguments.json) {
        return print_line(JsonLine()
                              .number("concurrency", status.concurrency)
                              .text("rate", rate)
                              .flag("paused", status.paused)
                              .str())
            .map([] { return 0; });
    }
    Table table;
    HOLDFAST_TRY(
        table.add({"concurrency", status.concurrency > 0 ? std::to_string(status.concurrency) : "no limit"}));
    HOLDFAST_TRY(table.add({"rate", status.rate.max > 0 ? rate : "no limit"}));
    return table.finish().map([] { return 0; });
}

}  // namespace

void describe_limit(const Program& program) {
    auto arguments = std::make_shared<LimitArguments>(program);
    arguments->describe(program.add("limit", "Show or set the limits on all of a queue's workers together"))
        .option("--concurrency", "N", "Jobs that run at once; 0 for no limit", into(arguments->concurrency))
        .option("--rate", "N/DURATION", "Jobs that start in each window, such as 100/1m; 0 for no limit",
                into(arguments->rate, parse_rate))
        .runs(arguments, limit);
}

}  // namespace holdfast::cli
