// The embedded store, with fsync on, beside BullMQ on a Redis that persists nothing.

#include <algorithm>
#include <thread>

#include <holdfast/holdfast.hpp>

#include "bench/support/contestants.hpp"
#include "bench/support/report.hpp"
#include "support/redis_server.hpp"

namespace holdfast::bench {
namespace {

using namespace std::chrono_literals;

constexpr int jobs = 100'000;
constexpr int rounds = 3;

void compare_with_bullmq(Report& report) {
    std::vector<double> our_adds;
    std::vector<double> our_runs;
    std::vector<double> their_adds;
    std::vector<double> their_runs;
    for (int round = 0; round < rounds; ++round) {
        const testing::TempFolder folder;
        our_adds.push_back(jobs / run_holdfast(folder / "jobs.db", "q", "add", jobs).seconds);
        our_runs.push_back(jobs / run_holdfast(folder / "jobs.db", "q", "work", jobs, 100).seconds);
        const testing::RedisServer redis;
        their_adds.push_back(jobs / run_bullmq(redis.port(), "q", "add", jobs).seconds);
        their_runs.push_back(jobs / run_bullmq(redis.port(), "q", "work", jobs, 100).seconds);
    }
    report.ratio("100,000 no-op jobs, concurrency 100", median(our_runs), "BullMQ", median(their_runs), 3);
    report.ratio("bulk add", median(our_adds), "BullMQ", median(their_adds), 5);
}

void work_off_a_backlog(Report& report) {
    const testing::TempFolder folder;
    std::ignore = run_holdfast(folder / "long.db", "q", "add", 1'000'000 + (rounds * jobs));
    std::vector<double> shares;
    double peak = 0;
    for (int round = 0; round < rounds; ++round) {
        const testing::TempFolder fresh;
        std::ignore = run_holdfast(fresh / "short.db", "q", "add", jobs);
        const Run usual = run_holdfast(fresh / "short.db", "q", "work", jobs, 100);
        const Run behind = run_holdfast(folder / "long.db", "q", "work", jobs, 100);
        shares.push_back(100 * usual.seconds / behind.seconds);
        peak = std::max(peak, behind.peak_mebibytes);
    }
    report.at_least("with 1,000,000 waiting: share of the usual rate", median(shares), 80, "%");
    report.at_most("with 1,000,000 waiting: the worker's peak memory", peak, 50, "MiB");
}

void wait_in_coroutines(Report& report) {
    const testing::TempFolder folder;
    std::ignore = run_holdfast(folder / "jobs.db", "q", "add", 10'000);
    const Run run = run_holdfast(folder / "jobs.db", "q", "wait", 10'000, 10'000);
    report.at_most("10,000 coroutines that each wait 1 s", run.seconds, 2, "s");
    report.at_most("10,000 coroutines: threads", run.threads, 8);
}

void stand_idle(Report& report) {
    const testing::TempFolder folder;
    const Queue queue = Client::open(folder / "jobs.db").value().queue("q");
    const std::string program = HOLDFAST_BINARY_DIR "/bin/holdfast-side";
    const testing::Process worker({program, folder / "jobs.db", "q", "stamp", "0", "100"});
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

    const auto used = testing::process_cpu_time(worker.pid());
    const double seconds = seconds_for([] { std::this_thread::sleep_for(5s); });
    const std::chrono::duration<double> idling = testing::process_cpu_time(worker.pid()) - used;
    report.at_most("an idle worker's share of a core", 100 * idling.count() / seconds, 1, "%");
}

}  // namespace
}  // namespace holdfast::bench

int main() {
    using namespace holdfast::bench;
    return measure("The embedded store", [](Report& report) {
        compare_with_bullmq(report);
        work_off_a_backlog(report);
        wait_in_coroutines(report);
        stand_idle(report);
    });
}
