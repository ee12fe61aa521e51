// The tasks that read and change jobs that are there.

#include <algorithm>

#include "bench/side/side.hpp"

namespace holdfast::bench {
namespace {

void get_each(const Setting& setting) {
    call_concurrently(setting, [&](std::size_t index) {
        std::ignore = setting.queue().get(std::to_string(index + 1)).value();
    });
}

void remove_each(const Setting& setting) {
    call_concurrently(setting,
                      [&](std::size_t index) { must(setting.queue().remove(std::to_string(index + 1))); });
}

void read_events(const Setting& setting) {
    std::size_t waiting = 0;
    for (EventPage page; waiting < setting.count;) {
        page = setting.queue().events(page.position).value();
        if (page.events.empty()) {
            break;
        }
        waiting +=
            static_cast<std::size_t>(std::ranges::count(page.events, EventType::waiting, &Event::type));
    }
    expect_all(waiting, setting);
}

}  // namespace

Tasks operating_tasks() {
    return {
        {"get", get_each},
        {"read-events", read_events},
        {"remove", remove_each},
        {"retry-all",
         [](const Setting& setting) { expect_all(setting.queue().retry_all().value(), setting); }},
        {"destroy", [](const Setting& setting) { must(setting.queue().destroy()); }},
    };
}

}  // namespace holdfast::bench
