// Holdfast's side of the benchmarks, on the public API. It prints the seconds taken, its peak memory in KiB,
// and the most threads that it was seen to have.
// Usage: holdfast-side URL TASK COUNT CONCURRENCY QUEUES < PAYLOAD

#include <unistd.h>

#include <atomic>
#include <iostream>
#include <thread>

#include "bench/side/side.hpp"
#include "bench/support/report.hpp"
#include "support/process.hpp"

namespace holdfast::bench {
namespace {

std::atomic<long> most_threads = 0;

void play(const std::vector<std::string>& words) {
    Setting setting{.queues = {},
                    .count = std::stoul(words.at(3)),
                    .concurrency = std::stoul(words.at(4)),
                    .job = {.data = testing::read_file("/dev/stdin")}};
    const Client client = Client::open(words.at(1)).value();
    while (setting.queues.size() < std::stoul(words.at(5))) {
        setting.queues.push_back(client.queue("q" + std::to_string(setting.queues.size())));
    }
    Tasks tasks = adding_tasks();
    tasks.merge(working_tasks());
    tasks.merge(operating_tasks());
    const double seconds = seconds_for([&] { tasks.at(words.at(2))(setting); });
    std::cout << seconds << ' ' << testing::process_status(::getpid(), "VmHWM") << ' ' << most_threads
              << '\n';
}

}  // namespace

void count_threads() {
    most_threads = std::max(most_threads.load(), testing::process_status(::getpid(), "Threads"));
}

void expect_all(std::size_t done, const Setting& setting) {
    if (done < setting.count) {
        throw std::runtime_error("only " + std::to_string(done) + " were done");
    }
}

void call_concurrently(const Setting& setting, const std::function<void(std::size_t)>& call) {
    std::vector<std::jthread> callers(setting.concurrency);
    for (std::size_t first = 0; first < callers.size(); ++first) {
        callers[first] = std::jthread([&, first] {
            for (std::size_t index = first; index < setting.count; index += setting.concurrency) {
                call(index);
            }
        });
    }
}

}  // namespace holdfast::bench

int main(int count, char** arguments) try {
    holdfast::bench::play({arguments, arguments + count});
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
