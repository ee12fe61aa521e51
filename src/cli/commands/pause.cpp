// `pause` and `resume`.

#include <algorithm>

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/monitoring.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

template <bool Paused>
ExitStatus set_paused(const QueueArguments& arguments) {
    const Queue queue = HOLDFAST_TRY(arguments.store.queue(arguments.queue));
    // It may be meant, to hold a queue's first jobs; but a typo must not pass for success.
    if (const auto known = HOLDFAST_TRY(queue.client().queues());
        std::ranges::find(known, queue.name()) == known.end()) {
        tell(fmt::format("there was no queue '{}' until now", printable(queue.name())));
    }
    HOLDFAST_TRY(Paused ? queue.pause() : queue.resume());
    record_change(queue.client(), fmt::format("{} queue '{}'", Paused ? "paused" : "resumed", queue.name()));
    return (arguments.json ? print_line(JsonLine().flag("paused", Paused).str()) : Result<>()).map([] {
        return 0;
    });
}

}  // namespace

void describe_pause(const Program& program) {
    auto arguments = std::make_shared<QueueArguments>(program);
    arguments->describe(program.add("pause", "Let no worker start another of a queue's jobs"))
        .runs(arguments, set_paused<true>);
    arguments->describe(program.add("resume", "End a pause")).runs(arguments, set_paused<false>);
}

}  // namespace holdfast::cli
