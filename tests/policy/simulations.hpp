#pragma once

// Whole systems under a manual clock, for the tests and the benchmark.

#include <deque>
#include <optional>
#include <random>

#include <holdfast/policy/pipeline.hpp>

namespace holdfast::testing {

/// The calls that reach a dependency for each request, when `failure_rate` of them fail and three layers of
/// callers each make up to three attempts. They have no breaker.
[[nodiscard]] inline double load_in_outage(double failure_rate, std::uint64_t seed) {
    constexpr int requests = 2000;
    ManualClock clock;
    Metrics metrics;
    std::mt19937_64 random(seed);
    int load = 0;
    std::function<Result<>()> call = [&]() -> Result<> {
        ++load;
        return std::bernoulli_distribution(failure_rate)(random) ? fail(Error::transient("down"))
                                                                 : Result<>();
    };
    for (const char* layer : {"database", "service", "gateway"}) {
        const auto pipeline =
            policy::Pipeline::create(layer, {.retry = policy::RetryOptions{}},
                                     {&clock, &metrics, [&](auto time) { clock.advance(time); }})
                .value();
        call = [pipeline, below = call] {
            return pipeline.run({}, [&](const policy::Attempt&) { return below(); });
        };
    }
    for (int request = 0; request < requests; ++request) {
        std::ignore = call();
    }
    return static_cast<double>(load) / requests;
}

struct Overload {
    /// Answers that came in time, as a share of what the server can do.
    double goodput = 0;
    double top_class_served = 0;
};

/// A server that does one request a millisecond, in order of arrival, gets three on average. A sixth are of
/// the top class, a third of the next, and half of the last. Callers give up after 250 ms.
[[nodiscard]] inline Overload simulate_overload(const std::optional<policy::ShedOptions>& shedding,
                                                std::uint64_t seed) {
    constexpr int milliseconds = 20'000;
    constexpr int patience = 250;
    struct Waiting {
        int arrived;
        std::uint32_t priority;
        policy::LoadShedder::Permit permit;
    };
    Metrics metrics;
    const auto shedder =
        policy::LoadShedder::create("server", shedding.value_or(policy::ShedOptions{.thresholds = {1e9}}),
                                    {.metrics = &metrics})
            .value();
    std::mt19937_64 random(seed);
    std::poisson_distribution<int> arrivals(3);
    std::discrete_distribution<std::uint32_t> priorities{1, 2, 3};
    std::deque<Waiting> queue;
    double good = 0;
    double top_offered = 0;
    double top_good = 0;
    for (int now = 0; now < milliseconds || !queue.empty(); ++now) {
        for (int count = now < milliseconds ? arrivals(random) : 0; count > 0; --count) {
            const std::uint32_t priority = priorities(random);
            top_offered += priority == 0 ? 1 : 0;
            if (auto permit = shedder.acquire(priority)) {
                queue.push_back({now, priority, *std::move(permit)});
            }
        }
        if (queue.empty()) {
            continue;
        }
        if (now - queue.front().arrived < patience) {
            good += static_cast<double>(now < milliseconds);
            top_good += static_cast<double>(queue.front().priority == 0);
        }
        queue.pop_front();
    }
    return {good / milliseconds, top_good / top_offered};
}

}  // namespace holdfast::testing
