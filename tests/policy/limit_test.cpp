#include "policy/fixture.hpp"
#include "policy/simulations.hpp"
#include "support/seed.hpp"

namespace holdfast::testing {
namespace {

struct Limits : PolicyTest {
    /// Fills the limit, against a server that slows down in proportion past `capacity`. Returns the highest
    /// limit.
    std::uint32_t load(const AdaptiveLimit& limit, int rounds, std::size_t capacity,
                       std::chrono::microseconds latency) {
        std::uint32_t highest = 0;
        for (int round = 0; round < rounds; ++round) {
            std::vector<AdaptiveLimit::Permit> permits;
            while (limit.in_use() < limit.limit()) {
                permits.push_back(limit.acquire().value());
            }
            clock.advance(latency * std::max(permits.size(), capacity) / capacity);
            for (auto& permit : permits) {
                permit.record(Outcome::success);
            }
            highest = std::max(highest, limit.limit());
        }
        return highest;
    }

    AdaptiveLimit gradient() {
        return make<AdaptiveLimit>(
            AdaptiveOptions{.algorithm = AdaptiveOptions::Algorithm::gradient, .range = {.max = 1000}});
    }
};

TEST_F(Limits, AimdHalvesOncePerStormThenHoldsThenGrows) {
    const AimdOptions options{.increase = 25, .window = 5s, .hold = 30s};
    const LimitRange range{.initial = 100, .min = 30, .max = 110};
    AimdState state{.limit = 100};
    const auto step = [&](Duration started, Duration ended, bool overloaded, std::uint32_t in_use = 100) {
        state = aimd_step(options, range, state, {started, ended, overloaded, in_use});
        return state.limit;
    };
    EXPECT_EQ(step(1s, 2s, true), 50);
    EXPECT_EQ(step(1s, 3s, true), 50);
    EXPECT_EQ(step(30s, 31s, false), 50);
    EXPECT_EQ(step(31s, 32s, false, 24), 50);
    EXPECT_EQ(step(31s, 32s, false), 75);
    EXPECT_EQ(step(33s, 36s, false), 75);
    EXPECT_EQ(step(36s, 37s, false), 100);
    EXPECT_EQ(step(41s, 42s, false), 110);
    EXPECT_EQ(step(43s, 44s, true), 55);
    EXPECT_EQ(step(45s, 46s, true), 30);
}

TEST_F(Limits, AimdRefusesPastItsLimitAndLearnsFromSlowCalls) {
    const auto limit =
        make<AdaptiveLimit>(AdaptiveOptions{.range = {.initial = 2}, .aimd = {.slow_call = 1s}});
    auto slow = limit.acquire().value();
    auto rejected = limit.acquire().value();
    EXPECT_TRUE(fails_with(limit.acquire(), ErrorCode::overloaded));
    clock.advance(2s);
    rejected.record(Outcome::ignored);
    EXPECT_EQ(limit.limit(), 2);
    slow.record(Outcome::success);
    EXPECT_EQ(metric("holdfast_adaptive_limit"), 1);
    EXPECT_EQ(limit.in_use(), 0);
}

TEST_F(Limits, GradientStaysBoundedThroughALongMildOverload) {
    EXPECT_THAT(load(gradient(), 3000, 30, 10ms), ::testing::AllOf(::testing::Gt(30), ::testing::Le(50)));
    EXPECT_LE(load(gradient(), 3000, 3, 10ms), 40);
}

TEST_F(Limits, GradientRecoversWhenTheDependencyIsSlowerForGood) {
    const auto limit = gradient();
    load(limit, 100, 40, 10ms);
    load(limit, 40, 40, 100ms);
    EXPECT_GT(load(limit, 300, 40, 100ms), 40);
    load(limit, 100, 10, 100ms);
    EXPECT_LE(load(limit, 200, 10, 100ms), 30);
}

TEST_F(Limits, SheddingFollowsAGaugeByClass) {
    double lag = 50;
    const auto shedder =
        make<LoadShedder>(ShedOptions{.thresholds = {100, 50}, .backlog = [&] { return lag; }});
    EXPECT_TRUE(shedder.acquire(0));
    EXPECT_FALSE(shedder.acquire(1) || shedder.acquire(9) || shedder.acquire(std::nullopt));
    lag = 100;
    EXPECT_EQ(shedder.acquire(0).error().retry_after, 1s);
    EXPECT_EQ(metric("holdfast_shed_total", {{"priority", "1"}}), 3);
    EXPECT_TRUE(is_invalid(LoadShedder::create("dep", {.thresholds = {1, 2}}), "threshold"));
}

TEST_F(Limits, SheddingKeepsGoodputAndTheTopClassAtThreeTimesCapacity) {
    const auto seed = test_seed(7);
    const Overload shed = simulate_overload(ShedOptions{}, seed);
    EXPECT_GE(shed.goodput, 0.9);
    EXPECT_EQ(shed.top_class_served, 1);
    EXPECT_LT(simulate_overload(std::nullopt, seed).goodput, 0.1);
}

}  // namespace
}  // namespace holdfast::testing
