// The tasks that read and change jobs that are there.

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

}  // namespace

Tasks operating_tasks() {
    return {
        {"get", get_each},
        {"remove", remove_each},
        {"retry-all",
         [](const Setting& setting) { expect_all(setting.queue().retry_all().value(), setting); }},
        {"destroy", [](const Setting& setting) { must(setting.queue().destroy()); }},
    };
}

}  // namespace holdfast::bench
