#include "policy/fixture.hpp"

namespace holdfast::testing {
namespace {

using Hedges = PolicyTest;

TEST_F(Hedges, StopOnlyTheLosers) {
    const auto pipeline =
        make_live({.hedge = {{.delay = 1ms, .max_hedges = 2}}, .breaker = BreakerOptions{}});
    std::atomic<int> running = 0;
    const auto result = pipeline.run({.idempotent = true}, [&](const Attempt& attempt) -> Result<int> {
        ++running;
        if (attempt.number() < 3) {
            return hang(attempt);
        }
        EXPECT_TRUE(eventually([&] { return running == 3; }));
        EXPECT_FALSE(attempt.stop_token().stop_requested());
        return 3;
    });
    EXPECT_EQ(result.value(), 3);
    EXPECT_EQ(pipeline.breaker()->window(), (CallCounts{1, 0, 0}));
}

TEST_F(Hedges, ThatAreRefusedLeaveTheFirstCallRunning) {
    const auto survives = [&](const PipelineOptions& options, std::string_view refusals) {
        return make_live(options).run({.idempotent = true}, [&](const Attempt& attempt) {
            EXPECT_TRUE(eventually([&] { return metric(refusals) == 1; }));
            return attempt.stop_token().stop_requested() ? fail(Error::cancelled(""))
                                                         : Result<std::uint32_t>(attempt.number());
        });
    };
    const auto spent = RetryBudget::create({.reserve = 1}).value();
    ASSERT_TRUE(spent.try_spend());
    EXPECT_EQ(
        survives({.hedge = {{1ms}}, .shared_budget = spent}, "holdfast_retry_budget_refusals_total").value(),
        1);
    EXPECT_EQ(
        survives({.hedge = {{50ms}}, .bulkhead = {{.max_calls = 1}}}, "holdfast_bulkhead_rejections_total")
            .value(),
        1);
}

TEST_F(Hedges, OutliveAFirstAttemptThatFails) {
    const auto pipeline = make_live({.hedge = {{1ms}}, .breaker = BreakerOptions{}});
    const auto result = pipeline.run({.idempotent = true}, [&](const Attempt& attempt) -> Result<int> {
        if (attempt.number() == 1) {
            EXPECT_TRUE(eventually([&] { return metric("holdfast_hedges_total") == 1; }));
            return fail(Error::transient("down"));
        }
        EXPECT_TRUE(eventually([&] { return pipeline.breaker()->window().failed == 1; }));
        return 2;
    });
    EXPECT_EQ(result.value(), 2);
}

TEST_F(Hedges, EndOnABusinessAnswer) {
    const auto result = make_live({.hedge = {{1ms}}}).run({.idempotent = true}, [](const Attempt& attempt) {
        return attempt.number() == 1 ? hang(attempt) : fail(Error::rejected("declined"));
    });
    EXPECT_EQ(kind_of(result), "rejected");
}

TEST_F(Hedges, AreOnlyForIdempotentCalls) {
    EXPECT_TRUE(
        fails_with(make_live({.hedge = {{1ms}}, .timeout = 30ms}).run({}, hang), ErrorCode::timed_out));
    EXPECT_EQ(metric("holdfast_hedges_total"), 0);
}

}  // namespace
}  // namespace holdfast::testing
