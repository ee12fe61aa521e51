// The Redis store beside BullMQ, on the same server, with events on and every job kept.

#include <array>

#include <fmt/core.h>

#include "bench/support/contestants.hpp"
#include "bench/support/report.hpp"
#include "support/redis_server.hpp"

namespace holdfast::bench {
namespace {

struct Scenario {
    /// How the jobs are added, and by how many producers.
    std::string add;
    int jobs = 0;
    int producers = 1;
    /// Zero if they are not run.
    int concurrency = 0;
};

/// Medians, for one side.
struct Side {
    double adds = 0;
    double runs = 0;
    double mebibytes = 0;
    /// Redis' processor time, in microseconds for each job.
    double add_cost = 0;
    double run_cost = 0;
    /// In milliseconds, if over two.
    double longest_call = 0;
};

Side play(const testing::RedisServer& redis, bool ours, const Scenario& scenario) {
    redis.call({"FLUSHALL", "SYNC"});
    const auto phase = [&](const std::string& task, int concurrency, double& rate, double& cost) {
        const auto before = testing::process_cpu_time(redis.pid());
        const Run run = ours ? run_holdfast(redis.url(), "q", task, scenario.jobs, concurrency)
                             : run_bullmq(redis.port(), "q", task, scenario.jobs, concurrency);
        cost = std::chrono::duration<double, std::micro>(testing::process_cpu_time(redis.pid()) - before)
                   .count() /
               scenario.jobs;
        rate = scenario.jobs / run.seconds;
        return run.peak_mebibytes;
    };
    redis.call({"SLOWLOG", "RESET"});
    Side side;
    phase(scenario.add, scenario.producers, side.adds, side.add_cost);
    if (scenario.concurrency > 0) {
        side.mebibytes = phase("work", scenario.concurrency, side.runs, side.run_cost);
    }
    const auto slow = redis.call({"SLOWLOG", "GET", "-1"});
    for (std::size_t index = 0; index < slow.size(); ++index) {
        side.longest_call = std::max(side.longest_call, static_cast<double>(slow[index][2].number()) / 1000);
    }
    return side;
}

/// Ours, and BullMQ's. The two take turns, so that both meet the same moods of the machine.
std::array<Side, 2> compare(const testing::RedisServer& redis, const Scenario& scenario) {
    std::array<std::vector<Side>, 2> rounds;
    for (int round = 0; round < 3; ++round) {
        rounds[0].push_back(play(redis, true, scenario));
        rounds[1].push_back(play(redis, false, scenario));
    }
    std::array<Side, 2> medians;
    for (std::size_t side = 0; side < 2; ++side) {
        for (const auto figure : {&Side::adds, &Side::runs, &Side::mebibytes, &Side::add_cost,
                                  &Side::run_cost, &Side::longest_call}) {
            medians.at(side).*figure =
                median({rounds.at(side)[0].*figure, rounds.at(side)[1].*figure, rounds.at(side)[2].*figure});
        }
    }
    return medians;
}

void compare_all(Report& report) {
    const testing::RedisServer redis({"--slowlog-log-slower-than", "2000", "--slowlog-max-len", "1000"});
    const auto [ours, theirs] = compare(redis, {.add = "add", .jobs = 100'000, .concurrency = 100});
    report.ratio("100,000 no-op jobs, concurrency 100", ours.runs, "BullMQ", theirs.runs, 2.5);
    Report::note("  Redis' time for each: Holdfast", ours.run_cost, "µs");
    Report::note("  Redis' time for each: BullMQ", theirs.run_cost, "µs");
    report.at_most(fmt::format("  the worker's memory, beside BullMQ's {:.0f} MiB", theirs.mebibytes),
                   ours.mebibytes, theirs.mebibytes / 3, "MiB");
    report.ratio("bulk add", ours.adds, "BullMQ", theirs.adds, 4);
    Report::note("  Redis' time for each: Holdfast", ours.add_cost, "µs");
    Report::note("  Redis' time for each: BullMQ", theirs.add_cost, "µs");

    Report::note("  the longest that one call held Redis: Holdfast", ours.longest_call, "ms");

    const auto many = compare(redis, {.add = "add-singly", .jobs = 64'000, .producers = 32});
    report.ratio("single adds, from 32 threads", many[0].adds, "BullMQ", many[1].adds, 3);
    const auto one = compare(redis, {.add = "add-singly", .jobs = 20'000, .concurrency = 1});
    report.ratio("single adds, from one thread", one[0].adds, "BullMQ", one[1].adds, 1.3);
    report.ratio("no-op jobs, concurrency 1", one[0].runs, "BullMQ", one[1].runs, 1.5);

    for (const auto& [kind, what] : {std::pair{"delayed", "delayed jobs"},
                                     {"prioritized", "jobs with 10 priorities"},
                                     {"retried", "jobs that fail once"},
                                     {"flows", "flows of 99 children"}}) {
        const auto sides =
            compare(redis, {.add = fmt::format("add-{}", kind), .jobs = 50'000, .concurrency = 100});
        report.ratio(fmt::format("{}: run", what), sides[0].runs, "BullMQ", sides[1].runs, 2);
        report.ratio(fmt::format("{}: add", what), sides[0].adds, "BullMQ", sides[1].adds, 2);
    }
}

}  // namespace
}  // namespace holdfast::bench

int main() {
    return holdfast::bench::measure("The Redis store", holdfast::bench::compare_all);
}
