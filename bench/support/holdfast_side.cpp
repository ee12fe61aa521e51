// Holdfast's side of the benchmarks, on the public API. It prints the seconds taken, its peak memory in KiB,
// and the most threads that it was seen to have. Usage: holdfast-side URL QUEUE TASK COUNT CONCURRENCY

#include <unistd.h>

#include <atomic>
#include <iostream>
#include <map>
#include <thread>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <holdfast/async.hpp>
#include <holdfast/holdfast.hpp>

#include "bench/support/report.hpp"
#include "support/process.hpp"

namespace holdfast::bench {
namespace {

struct Task {
    Queue queue;
    std::size_t count;
    std::size_t concurrency;
    JobSpec job{.data = R"({"pad":")" + std::string(90, 'x') + R"("})"};
};

std::atomic<long> most_threads = 0;

void count_threads() {
    most_threads = std::max(most_threads.load(), testing::process_status(::getpid(), "Threads"));
}

void add_in_bulk(const Task& task, const std::function<JobOptions(std::uint32_t)>& options) {
    std::vector<JobSpec> slice(1000, task.job);
    for (std::uint32_t index = 0; JobSpec & job : slice) {
        job.opts = options(index++);
    }
    for (std::size_t added = 0; added < task.count; added += slice.size()) {
        std::ignore = task.queue.add_bulk(slice).value();
    }
}

void add_singly(const Task& task) {
    std::vector<std::jthread> producers(task.concurrency);
    for (std::jthread& producer : producers) {
        producer = std::jthread([&] {
            for (std::size_t added = 0; added < task.count / task.concurrency; ++added) {
                std::ignore = task.queue.add(task.job).value();
            }
        });
    }
}

void add_flows(const Task& task) {
    const Flow flow{.job = task.job, .children = std::vector<Flow>(99, {.job = task.job})};
    for (std::size_t added = 0; added < task.count; added += 100) {
        std::ignore = task.queue.add_flow(flow).value();
    }
}

/// Ends once the results of `count` jobs are stored, however many more are waiting.
void work(const Task& task) {
    std::atomic<std::size_t> started = 0;
    std::stop_source stop;
    const auto handler = [&](Job& job) -> JobResult {
        if (job.attempt() < job.options().attempts) {
            return fail(Error::transient("the first attempt fails"));
        }
        if (++started == task.count) {
            count_threads();
            stop.request_stop();
        }
        return {};
    };
    if (Worker(task.queue, handler, {.concurrency = task.concurrency})
            .run(stop.get_token())
            .value()
            .completed < task.count) {
        throw std::runtime_error("some jobs did not complete");
    }
}

AsyncJobResult wait_a_second(Job& job) {
    boost::asio::steady_timer timer(co_await boost::asio::this_coro::executor, std::chrono::seconds{1});
    co_await timer.async_wait(boost::asio::use_awaitable);
    if (job.id().ends_with("000")) {
        count_threads();
    }
    co_return "null";
}

void wait(const Task& task) {
    if (Worker(task.queue, wait_a_second, {.concurrency = task.concurrency})
            .run_until_empty()
            .value()
            .completed != task.count) {
        throw std::runtime_error("some jobs did not complete");
    }
}

/// Until it is killed: answers each job with the time at which its handler began.
void stamp(const Task& task) {
    const auto handler = [](Job& /*job*/) {
        return std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
    };
    std::ignore = Worker(task.queue, handler, {.concurrency = task.concurrency}).run({}).value();
}

}  // namespace
}  // namespace holdfast::bench

int main(int count, char** arguments) try {
    using namespace holdfast::bench;
    const std::vector<std::string> words(arguments, arguments + count);
    const Task task{.queue = holdfast::Client::open(words.at(1)).value().queue(words.at(2)),
                    .count = std::stoul(words.at(4)),
                    .concurrency = std::stoul(words.at(5))};
    using holdfast::JobOptions;
    const std::map<std::string, std::function<void()>> tasks{
        {"add", [&] { add_in_bulk(task, [](auto) { return JobOptions{}; }); }},
        {"add-delayed",
         [&] { add_in_bulk(task, [](auto) { return JobOptions{.delay = holdfast::Duration{1}}; }); }},
        {"add-prioritized",
         [&] { add_in_bulk(task, [](auto index) { return JobOptions{.priority = 1 + (index % 10)}; }); }},
        {"add-retried", [&] { add_in_bulk(task, [](auto) { return JobOptions{.attempts = 2}; }); }},
        {"add-flows", [&] { add_flows(task); }},
        {"add-singly", [&] { add_singly(task); }},
        {"work", [&] { work(task); }},
        {"wait", [&] { wait(task); }},
        {"stamp", [&] { stamp(task); }},
    };
    const double seconds = seconds_for(tasks.at(words.at(3)));
    std::cout << seconds << ' ' << holdfast::testing::process_status(::getpid(), "VmHWM") << ' '
              << most_threads << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
