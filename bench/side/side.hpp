#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <holdfast/holdfast.hpp>

namespace holdfast::bench {

struct Setting {
    std::vector<Queue> queues;
    std::size_t count = 0;
    std::size_t concurrency = 0;
    JobSpec job;

    [[nodiscard]] const Queue& queue() const { return queues.front(); }
};

/// By name. Each throws unless it did all of its work.
using Tasks = std::map<std::string, std::function<void(const Setting&)>>;

[[nodiscard]] Tasks adding_tasks();
[[nodiscard]] Tasks working_tasks();
[[nodiscard]] Tasks operating_tasks();

/// Notes how many threads there are now.
void count_threads();
inline void must(const Result<>& result) {
    if (!result) {
        throw BadResult(result.error());
    }
}
/// Throws unless `done` is `count` or more.
void expect_all(std::size_t done, const Setting& setting);
/// Calls `call` with each number below `count`, from `concurrency` threads.
void call_concurrently(const Setting& setting, const std::function<void(std::size_t)>& call);

}  // namespace holdfast::bench
