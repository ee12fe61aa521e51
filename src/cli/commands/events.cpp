#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct EventsArguments : QueueArguments {
    using QueueArguments::QueueArguments;

    bool follow = false;
};

std::string event_line(const Event& event, bool json) {
    if (json) {
        return JsonLine()
            .text("event", to_string(event.type))
            .text("id", event.job_id)
            .text("detail", event.detail)
            .str();
    }
    return std::string(trim(fmt::format("{:<16}  {}  {}", to_string(event.type), printable(event.job_id),
                                        printable(event.detail))));
}

ExitStatus print_events(const EventsArguments& arguments) {
    const Queue queue = HOLDFAST_TRY(arguments.store.queue(arguments.queue));
    EventPage page;
    do {
        page = HOLDFAST_TRY(
            queue.events(page.position, arguments.follow ? std::chrono::minutes{1} : Duration{}));
        if (page.missed) {
            tell("some events were trimmed before they could be read");
        }
        for (const Event& event : page.events) {
            HOLDFAST_TRY(print_line(event_line(event, arguments.json)));
        }
        HOLDFAST_TRY(flush_output());
    } while (arguments.follow || !page.events.empty());
    return 0;
}

}  // namespace

void describe_events(const Program& program) {
    auto arguments = std::make_shared<EventsArguments>(program);
    arguments->describe(program.add("events", "Print what has lately happened to a queue's jobs"))
        .flag("-f,--follow", "Go on printing events as they happen", arguments->follow)
        .runs(arguments, print_events);
}

}  // namespace holdfast::cli
