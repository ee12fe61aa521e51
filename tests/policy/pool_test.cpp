#include <latch>

#include <holdfast/policy/catalog.hpp>

#include "policy/fixture.hpp"

namespace holdfast::testing {
namespace {

using PooledCalls = PolicyTest;

TEST_F(PooledCalls, RunOnThePoolUnderThePipelinesPolicies) {
    const Pipeline pipeline = make({.retry = RetryOptions{}, .pool = make<PoolBulkhead>(PoolOptions{})});
    std::atomic<int> attempts = 0;
    const auto thread = pipeline.run_pooled({.idempotent = true}, [&](const Deadline& deadline) {
        EXPECT_EQ(deadline.left(), 30s);
        if (++attempts == 1) {
            throw std::runtime_error("the first fails");
        }
        return Result<std::thread::id>(std::this_thread::get_id());
    });
    EXPECT_NE(thread.value(), std::this_thread::get_id());
    EXPECT_EQ(attempts, 2);
    EXPECT_TRUE(is_invalid(make({}).run_pooled({}, [](const Deadline&) { return Result<>(); }), "pool"));
}

TEST_F(PooledCalls, LeaveStuckWorkBehindAndNeverBeginWorkThatWasGivenUp) {
    std::latch release(1);
    std::atomic<int> begun = 0;
    const auto stuck = [&](const Deadline&) {
        ++begun;
        release.wait();
        return Result<>();
    };
    {
        const Pipeline pipeline =
            make_live({.breaker = BreakerOptions{},
                       .timeout = 250ms,
                       .pool = make<PoolBulkhead>(PoolOptions{.threads = 1, .max_queued = 1})});
        EXPECT_EQ(kind_of(pipeline.run_pooled({}, stuck)), "unknown_outcome");
        EXPECT_TRUE(fails_with(pipeline.run_pooled({}, stuck), ErrorCode::timed_out, "no thread"));
        EXPECT_TRUE(fails_with(pipeline.run_pooled({}, stuck), ErrorCode::overloaded));
        EXPECT_EQ(metric("holdfast_breaker_calls_total", {{"result", "failure"}}), 1);
        release.count_down();
    }
    EXPECT_EQ(begun, 1);
}

TEST_F(PooledCalls, ShareTheCatalogsPoolAmongTenants) {
    const auto parse = [&](const std::string& pool) {
        return Catalog::parse("resilience: {dependencies: {dep: {perTenant: true, pool: " + pool + "}}}",
                              "c.yaml", {.environment = environment});
    };
    const Catalog catalog = parse("{threads: 1}").value();
    const auto thread_of = [&](std::string_view tenant) {
        const auto work = [](const Deadline&) { return Result<std::thread::id>(std::this_thread::get_id()); };
        return catalog.pipeline("dep", tenant).value().run_pooled({}, work).value();
    };
    EXPECT_EQ(thread_of("a"), thread_of("b"));
    EXPECT_TRUE(is_invalid(parse("{threads: 0}"), "c.yaml:1: threads"));
}

}  // namespace
}  // namespace holdfast::testing
