#include <latch>
#include <thread>

#include <holdfast/core/metrics.hpp>

#include "support/expect.hpp"

namespace holdfast::testing {
namespace {

TEST(Metrics, LosesNoCountWithMoreThreadsThanSlots) {
    Metrics metrics;
    for (int wave = 0; wave < 2; ++wave) {
        std::latch all_have_slots(40);
        std::vector<std::jthread> threads(40);
        for (std::jthread& thread : threads) {
            thread = std::jthread([&] {
                Counter& counter = metrics.counter("calls_total", "Calls.");
                counter.add();
                all_have_slots.arrive_and_wait();
                for (int count = 1; count < 1000; ++count) {
                    counter.add();
                }
            });
        }
    }
    EXPECT_EQ(metrics.value("calls_total"), 80'000);
}

TEST(Metrics, WritesPrometheusText) {
    Metrics metrics;
    metrics.counter("calls_total", "Calls.", {{"to", "a\"b\n"}}).add(2);
    metrics.histogram("wait_seconds", "Waits.").observe(Duration{5});
    metrics.histogram("wait_seconds", "Waits.").observe(std::chrono::minutes{2});
    const std::string text = metrics.text();
    for (const char* line : {"# TYPE calls_total counter\n", "calls_total{to=\"a\\\"b\\n\"} 2\n",
                             "wait_seconds_bucket{le=\"0.001\"} 0\n", "wait_seconds_bucket{le=\"0.005\"} 1\n",
                             "wait_seconds_bucket{le=\"+Inf\"} 2\n", "wait_seconds_sum 120.005\n"}) {
        EXPECT_THAT(text, ::testing::HasSubstr(line));
    }
}

TEST(Metrics, SumsTheSourcesOfAGaugeWhileTheyAreWatched) {
    Metrics metrics;
    const auto first = metrics.gauge("depth", "Depth.", {}, [] { return 2; });
    auto second = metrics.gauge("depth", "Depth.", {}, [] { return 5; });
    EXPECT_EQ(metrics.value("depth"), 7);
    second.reset();
    EXPECT_EQ(metrics.value("depth"), 2);
}

TEST(Metrics, MergesSeriesPastTheLimit) {
    Metrics metrics;
    for (std::size_t tenant = 0; tenant < Metrics::max_series + 7; ++tenant) {
        metrics.counter("calls_total", "Calls.", {{"tenant", std::to_string(tenant)}}).add();
    }
    EXPECT_EQ(metrics.value("calls_total", {{"tenant", "other"}}), 7);
}

}  // namespace
}  // namespace holdfast::testing
