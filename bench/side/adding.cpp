// The tasks that add jobs.

#include <algorithm>

#include "bench/side/side.hpp"

namespace holdfast::bench {
namespace {

/// In calls of 1,000 jobs or 16 MiB, with an equal share for each queue.
auto in_bulk(JobOptions (*options)(std::size_t index)) {
    return [options](const Setting& setting) {
        const std::size_t share = setting.count / setting.queues.size();
        const std::size_t most =
            std::min<std::size_t>(1000, (std::size_t{16} << 20) / setting.job.data.size());
        std::vector<JobSpec> slice;
        for (const Queue& queue : setting.queues) {
            for (std::size_t added = 0; added < share;) {
                slice.resize(std::min(most, share - added), setting.job);
                for (JobSpec& job : slice) {
                    job.opts = options(added++);
                }
                std::ignore = queue.add_bulk(slice).value();
            }
        }
    };
}

void add_singly(const Setting& setting) {
    call_concurrently(setting, [&](std::size_t) { std::ignore = setting.queue().add(setting.job).value(); });
}

void add_families(const Setting& setting, std::size_t size) {
    const Flow flow{.job = setting.job, .children = std::vector<Flow>(size - 1, {.job = setting.job})};
    for (std::size_t added = 0; added < setting.count; added += size) {
        std::ignore = setting.queue().add_flow(flow).value();
    }
}

void add_chain(const Setting& setting) {
    Flow root{.job = setting.job};
    Flow* last = &root;
    for (std::size_t added = 1; added < setting.count; ++added) {
        last = &last->children.emplace_back(Flow{.job = setting.job});
    }
    std::ignore = setting.queue().add_flow(root).value();
}

void add_schedules(const Setting& setting) {
    call_concurrently(setting, [&](std::size_t index) {
        const ScheduleRule rule{.cron = "0 9 * * 1-5", .time_zone = "Europe/Paris"};
        std::ignore = setting.queue().set_schedule("s" + std::to_string(index), rule, setting.job).value();
    });
}

}  // namespace

Tasks adding_tasks() {
    using Options = JobOptions;
    return {
        {"add", in_bulk([](auto) { return Options{}; })},
        {"add-named", in_bulk([](auto index) { return Options{.id = "n" + std::to_string(index)}; })},
        {"add-delayed", in_bulk([](auto) { return Options{.delay = Duration{1}}; })},
        {"add-prioritized", in_bulk([](auto index) {
             return Options{.priority = static_cast<std::uint32_t>(1 + (index % 10))};
         })},
        {"add-deduplicated",
         in_bulk([](auto index) { return Options{.deduplication = {{.id = "d" + std::to_string(index)}}}; })},
        {"add-forgotten", in_bulk([](auto) { return Options{.keep_completed = {{.count = 1000}}}; })},
        {"add-retried", in_bulk([](auto) { return Options{.attempts = 2}; })},
        {"add-stormy",
         in_bulk([](auto) { return Options{.attempts = 6, .backoff = {.delay = Duration{10}}}; })},
        {"add-singly", add_singly},
        {"add-flows", [](const Setting& setting) { add_families(setting, 100); }},
        {"add-family", [](const Setting& setting) { add_families(setting, setting.count); }},
        {"add-chain", add_chain},
        {"add-schedules", add_schedules},
    };
}

}  // namespace holdfast::bench
