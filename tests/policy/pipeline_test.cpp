#include <holdfast/core/log.hpp>

#include "policy/fixture.hpp"

namespace holdfast::testing {
namespace {

using Pipelines = PolicyTest;

TEST_F(Pipelines, PassTheirBudgetAndIdsToNestedCalls) {
    const auto inner = make({.reserve = 100ms, .timeout = 1h});
    const auto seen = make({.timeout = 1s}).run({.tenant = "acme", .priority = 2}, [&](const Attempt&) {
        clock.advance(300ms);
        return inner.run({}, [](const Attempt& attempt) -> Result<std::unique_ptr<Duration>> {
            EXPECT_EQ(attempt.call().tenant, "acme");
            EXPECT_EQ(attempt.call().priority, 2);
            return std::make_unique<Duration>(attempt.time_left());
        });
    });
    EXPECT_EQ(*seen.value(), 600ms);
}

TEST_F(Pipelines, BeginNothingOnceTheDeadlineHasPassed) {
    const auto result = make({.reserve = 1s}).run({.deadline = Deadline::after(1s, clock)}, succeed);
    EXPECT_TRUE(fails_with(result, ErrorCode::timed_out));
    EXPECT_EQ(kind_of(result), "refused");
}

TEST_F(Pipelines, StopBlockingWorkAtItsTimeout) {
    const auto pipeline = make_live({.breaker = BreakerOptions{}, .timeout = 10ms});
    const auto result = pipeline.run({}, hang);
    EXPECT_TRUE(fails_with(result, ErrorCode::timed_out, "dep: no answer within 10ms"));
    EXPECT_EQ(kind_of(result), "unknown_outcome");
    EXPECT_EQ(pipeline.breaker()->window().failed, 1);
    EXPECT_EQ(metric("holdfast_timeouts_total"), 1);
}

TEST_F(Pipelines, KeepASuccessThatCameLate) {
    const auto pipeline = make({.breaker = {{.slow_call = 1s}}, .timeout = 2s});
    EXPECT_TRUE(pipeline.run({}, [&](const Attempt& attempt) {
        clock.advance(3s);
        return succeed(attempt);
    }));
    EXPECT_EQ(pipeline.breaker()->window(), (CallCounts{1, 0, 1}));
    EXPECT_EQ(metric("holdfast_attempt_duration_seconds"), 1);
}

TEST_F(Pipelines, CountAThrowAsAFailureOfUnknownOutcome) {
    const auto pipeline =
        make({.retry = RetryOptions{}, .breaker = BreakerOptions{}, .bulkhead = BulkheadOptions{}});
    EXPECT_EQ(kind_of(pipeline.run({}, [](const Attempt&) -> Result<> { throw std::runtime_error("oops"); })),
              "unknown_outcome");
    EXPECT_EQ(
        kind_of(pipeline.run({}, [](const Attempt&) -> Result<> { throw BadResult(Error::rejected("no")); })),
        "rejected");
    EXPECT_EQ(pipeline.breaker()->window(), (CallCounts{1, 1, 0}));
    EXPECT_EQ(pipeline.bulkhead()->in_use(), 0);
}

TEST_F(Pipelines, LetNoLocalRefusalOpenOrCloseTheBreaker) {
    const auto pipeline =
        make({.breaker = {{.window_size = 2, .probes = 2}}, .bulkhead = {{.max_calls = 1}}});
    const auto held = pipeline.bulkhead()->try_acquire();
    for (const BreakerState state : {BreakerState::closed, BreakerState::half_open}) {
        pipeline.breaker()->set_state(state);
        for (int call = 0; call < 10; ++call) {
            EXPECT_TRUE(fails_with(pipeline.run({}, succeed), ErrorCode::overloaded));
        }
        EXPECT_EQ(pipeline.breaker()->state(), state);
    }
}

TEST_F(Pipelines, KeyTheirRateLimitAndSpendNoTokenWhileOpen) {
    const auto pipeline = make(
        {.breaker = BreakerOptions{}, .rate_limit = {{.limit = 1, .key = RateLimitOptions::Key::actor}}});
    pipeline.breaker()->set_state(BreakerState::forced_open);
    EXPECT_TRUE(fails_with(pipeline.run({.actor = "a"}, succeed), ErrorCode::circuit_open));
    pipeline.breaker()->set_state(BreakerState::closed);
    EXPECT_TRUE(pipeline.run({.actor = "a"}, succeed) && pipeline.run({.actor = "b"}, succeed));
    EXPECT_TRUE(fails_with(pipeline.run({.actor = "a"}, succeed), ErrorCode::rate_limited));
    EXPECT_EQ(metric("holdfast_rate_limited_total", {{"scope", "actor"}}), 1);
}

TEST_F(Pipelines, FallBackOpenlyAndOnlyForAnOutage) {
    int attempts = 0;
    std::vector<std::string> audited;
    const auto pipeline = make({.fallback = {{"bypass", [&](const FallbackEvent& event) {
                                                  audited.emplace_back(event.call.aggregate_id);
                                              }}}});
    const auto cached = [](const Error&) -> Result<int> { return 7; };
    const auto answer =
        pipeline.run_or({.aggregate_id = "o-1"}, failing(Error::transient("down"), attempts), cached);
    EXPECT_EQ(answer.value().value, 7);
    EXPECT_EQ(answer.value().degraded.value().message, "down");
    EXPECT_FALSE(pipeline.run_or({}, succeed, cached).value().degraded);
    for (const Error& error :
         {Error::rejected(""), Error::permanent(""), Error::cancelled(""), Error::unknown_outcome("")}) {
        EXPECT_EQ(pipeline.run_or({}, failing(error, attempts), cached).error().kind, error.kind);
    }
    EXPECT_FALSE(make({}).run_or({}, failing(Error::transient(""), attempts), cached));
    EXPECT_THAT(audited, ::testing::ElementsAre("o-1"));
}

TEST_F(Pipelines, LogEachFailedAttemptWithItsContext) {
    std::string line;
    set_log_level(LogLevel::info);
    set_log_sink([&](const LogRecord& record) {
        for (const LogField& field : record.fields) {
            line.append(field.name).append("=").append(field.value).append(" ");
        }
    });
    const auto result =
        make({.retry = RetryOptions{}, .breaker = BreakerOptions{}, .timeout = 800ms})
            .run({.operation = "price", .correlation_id = "c-1", .aggregate_id = "q-2"},
                 [](const Attempt& attempt) {
                     return attempt.number() == 1 ? fail(Error::transient("down")) : Result<>();
                 });
    set_log_sink({});
    set_log_level(LogLevel::warning);
    EXPECT_TRUE(result);
    EXPECT_EQ(line,
              "dependency=dep operation=price budget=800ms attempt=1 classification=transient breaker=closed "
              "tenant= "
              "correlation_id=c-1 aggregate_id=q-2 reason=down ");
    EXPECT_EQ(metric("holdfast_calls_total", {{"result", "success_after_retry"}}), 1);
}

}  // namespace
}  // namespace holdfast::testing
