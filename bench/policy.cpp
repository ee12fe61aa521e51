// What a call costs under retry, breaker, rate limit and bulkhead, with metrics on, and how the
// policies behave in a simulated outage and overload.

#include <algorithm>
#include <cstdlib>
#include <latch>
#include <new>
#include <stdexcept>
#include <thread>

#include <holdfast/policy/pipeline.hpp>

#include "bench/policy/cockatiel.hpp"
#include "bench/support/report.hpp"
#include "policy/simulations.hpp"

namespace {

constinit thread_local std::uint64_t allocations = 0;

}  // namespace

void* operator new(std::size_t size) {
    ++allocations;
    if (void* memory = std::malloc(size)) {
        return memory;
    }
    throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
    std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept {
    std::free(memory);
}

namespace holdfast::bench {
namespace {

constexpr int calls_per_round = 1'000'000;
constexpr int rounds = 15;
/// Resilience4j 2.4 took 124 ns on one thread and 251 ns on two, where a clock read took 22 ns.
constexpr double one_thread_target = 2.8;
constexpr double two_thread_target = 251.0 / 22 / 2;

/// Nanoseconds per call as each of `threads` threads sees it, while all of them run.
template <class Call>
double time_calls(int threads, Call call) {
    std::vector<double> seconds(static_cast<std::size_t>(threads));
    std::latch ready(threads);
    {
        std::vector<std::jthread> running;
        running.reserve(seconds.size());
        for (double& taken : seconds) {
            running.emplace_back([&] {
                ready.arrive_and_wait();
                taken = seconds_for([&] {
                    for (int count = 0; count < calls_per_round; ++count) {
                        call();
                    }
                });
            });
        }
    }
    return 1e9 * std::ranges::max(seconds) / calls_per_round;
}

struct Cost {
    double nanoseconds;
    double clock_reads;
    double allocations;
};

Cost cost_of(const policy::BreakerOptions& breaker, int threads, double burst = 1e9) {
    Metrics metrics;
    const auto pipeline =
        policy::Pipeline::create("bench",
                                 {.retry = policy::RetryOptions{},
                                  .breaker = breaker,
                                  .rate_limit = policy::RateLimitOptions{.limit = 1e9, .burst = burst},
                                  .bulkhead = policy::BulkheadOptions{}},
                                 {.metrics = &metrics})
            .value();
    const auto call = [&] {
        return pipeline.run({.operation = "call"}, [](const policy::Attempt&) -> Result<int> { return 1; });
    };
    // Each round is set against clock reads taken just before it, as the machine's speed drifts.
    std::vector<double> times;
    std::vector<double> ratios;
    for (int round = 0; round < rounds; ++round) {
        const double read = time_calls(1, [] { return std::chrono::steady_clock::now(); });
        times.push_back(time_calls(threads, call));
        ratios.push_back(times.back() / read);
    }
    const std::uint64_t before = allocations;
    for (int count = 0; count < calls_per_round; ++count) {
        call();
    }
    const auto allocated = static_cast<double>(allocations - before);
    if (metrics.value("holdfast_calls_total", {{"dependency", "bench"}, {"result", "success"}}) !=
        (1.0 + (rounds * threads)) * calls_per_round) {
        throw std::runtime_error("not every call succeeded and was counted");
    }
    return {median(times), median(ratios), allocated};
}

void measure_policies(Report& report) {
    const policy::BreakerOptions counted{.slow_call = std::chrono::seconds{1}};
    const Cost alone = cost_of(counted, 1);
    Report::note("one clock read", alone.nanoseconds / alone.clock_reads, "ns");
    Report::note("a call, one thread", alone.nanoseconds, "ns");
    report.at_most("  in clock reads", alone.clock_reads, one_thread_target);
    report.at_most("  allocations in a million calls", alone.allocations, 0);

    const Cost shared = cost_of(counted, 2);
    Report::note("a call, two threads on one pipeline", shared.nanoseconds, "ns");
    report.at_most("  in clock reads", shared.clock_reads, two_thread_target);

    const policy::BreakerOptions timed{.window = policy::BreakerOptions::Window::time};
    Report::note("a call with a time window, one thread", cost_of(timed, 1).nanoseconds, "ns");
    Report::note("a call with a time window, two threads", cost_of(timed, 2).nanoseconds, "ns");
    // With a burst this small, as at a low rate, threads draw no tokens in batches.
    const Cost singly = cost_of(counted, 1, 1000);
    Report::note("a call that draws its token singly, one thread", singly.nanoseconds, "ns");
    report.at_most("  in clock reads", singly.clock_reads, one_thread_target);
    compare_with_cockatiel(report);

    report.at_most("load on a dead dependency under three layers", testing::load_in_outage(1.0, 1), 1.2, "×");
    report.at_most("  when half of its calls fail", testing::load_in_outage(0.5, 1), 1.2, "×");
    const auto overload = testing::simulate_overload(policy::ShedOptions{}, 1);
    report.at_least("goodput at 3× overload", 100 * overload.goodput, 90, "%");
    report.at_least("  top class served", 100 * overload.top_class_served, 100, "%");
    Report::note("  goodput without shedding", 100 * testing::simulate_overload(std::nullopt, 1).goodput,
                 "%");
}

}  // namespace
}  // namespace holdfast::bench

int main() {
    return holdfast::bench::measure("Policies", holdfast::bench::measure_policies);
}
