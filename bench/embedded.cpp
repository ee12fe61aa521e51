// What the embedded store costs with a long backlog, with many waiting coroutines, and when idle.

#include <algorithm>
#include <thread>

#include <holdfast/holdfast.hpp>

#include "bench/support/contestants.hpp"
#include "bench/support/report.hpp"
#include "support/process.hpp"

namespace holdfast::bench {
namespace {

using namespace std::chrono_literals;

constexpr int jobs = 100'000;
constexpr int rounds = 3;

void work_off_a_backlog(Report& report) {
    const testing::TempFolder folder;
    std::ignore =
        run(holdfast_side(folder / "long.db"), {.name = "add", .count = 1'000'000 + (rounds * jobs)});
    std::vector<double> shares;
    double peak = 0;
    for (int round = 0; round < rounds; ++round) {
        const testing::TempFolder fresh;
        std::ignore = run(holdfast_side(fresh / "short.db"), {.name = "add", .count = jobs});
        const Run usual =
            run(holdfast_side(fresh / "short.db"), {.name = "work", .count = jobs, .concurrency = 100});
        const Run behind =
            run(holdfast_side(folder / "long.db"), {.name = "work", .count = jobs, .concurrency = 100});
        shares.push_back(100 * usual.seconds / behind.seconds);
        peak = std::max(peak, behind.peak_mebibytes);
    }
    report.at_least("with 1,000,000 waiting: share of the usual rate", median(shares), 80, "%");
    report.at_most("with 1,000,000 waiting: the worker's peak memory", peak, 50, "MiB");
}

void wait_in_coroutines(Report& report) {
    const testing::TempFolder folder;
    std::ignore = run(holdfast_side(folder / "jobs.db"), {.name = "add", .count = 10'000});
    const Run waited =
        run(holdfast_side(folder / "jobs.db"), {.name = "wait", .count = 10'000, .concurrency = 10'000});
    report.at_most("10,000 coroutines that each wait 1 s", waited.seconds, 2, "s");
    report.at_most("10,000 coroutines: threads", waited.threads, 8);
}

void stand_idle(Report& report) {
    const testing::TempFolder folder;
    const Queue queue = Client::open(folder / "jobs.db").value().queue("q0");
    const auto worker = start(holdfast_side(folder / "jobs.db"), {.name = "stamp", .concurrency = 100});
    std::vector<double> pickups;
    for (int round = 0; round <= 100; ++round) {
        const auto before = std::chrono::steady_clock::now().time_since_epoch().count();
        const auto began = std::stoll(queue.wait_for_result(queue.add({}).value(), 10s).value());
        // The first job waits for the worker to start.
        if (round > 0) {
            pickups.push_back(static_cast<double>(began - before) / 1e6);
        }
        std::this_thread::sleep_for(23ms);
    }
    report.at_most("from another process's add to the handler: worst of 100", std::ranges::max(pickups), 20,
                   "ms");
    Report::note("from another process's add to the handler: median", median(pickups), "ms");

    const auto used = testing::process_cpu_time(worker->pid());
    const double seconds = seconds_for([] { std::this_thread::sleep_for(5s); });
    const std::chrono::duration<double> idling = testing::process_cpu_time(worker->pid()) - used;
    report.at_most("an idle worker's share of a core", 100 * idling.count() / seconds, 1, "%");
}

}  // namespace
}  // namespace holdfast::bench

int main() {
    using namespace holdfast::bench;
    return measure("The embedded store", [](Report& report) {
        work_off_a_backlog(report);
        wait_in_coroutines(report);
        stand_idle(report);
    });
}
