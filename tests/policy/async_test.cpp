#include <algorithm>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include <holdfast/policy/async.hpp>

#include "policy/fixture.hpp"
#include "policy/memory_counter.hpp"

namespace holdfast::testing {
namespace {

namespace asio = boost::asio;

asio::awaitable<Result<int>> answer_after(Duration time, Result<int> result) {
    asio::steady_timer timer(co_await asio::this_coro::executor, time);
    co_await timer.async_wait(asio::use_awaitable);
    co_return result;
}

asio::awaitable<Result<int>> never_answer(const Attempt& /*attempt*/) {
    return answer_after(1h, 0);
}

struct Coroutines : PolicyTest {
    asio::io_context context;
    std::vector<Result<int>> results;

    template <class Work>
    void spawn(const Pipeline& pipeline, const Call& call, Work work, asio::cancellation_slot slot = {}) {
        asio::co_spawn(
            context, run_async(pipeline, call, work),
            asio::bind_cancellation_slot(slot, [this](const std::exception_ptr& thrown, Result<int> result) {
                EXPECT_FALSE(thrown);
                results.push_back(std::move(result));
            }));
    }
};

TEST_F(Coroutines, AreCancelledAtTheirTimeoutAndRetried) {
    const auto pipeline = make_live({.retry = {{.backoff = {.delay = 1ms}}}, .timeout = 100ms});
    spawn(pipeline, {}, never_answer);
    spawn(pipeline, {.idempotent = true},
          [](const Attempt& attempt) { return answer_after(attempt.number() == 1 ? 1h : 0h, 2); });
    context.run();
    EXPECT_TRUE(fails_with(results.at(0), ErrorCode::timed_out));
    EXPECT_EQ(results.at(1).value(), 2);
}

TEST_F(Coroutines, FreeTheirPermitsWhenTheCallerIsCancelled) {
    const auto pipeline = make_live(
        {.breaker = BreakerOptions{}, .bulkhead = {{.max_calls = 1, .max_wait = 1h}}, .timeout = 1h});
    asio::cancellation_signal running;
    const std::stop_source waiting;
    spawn(pipeline, {}, never_answer, running.slot());
    spawn(pipeline, {.stop = waiting.get_token()}, never_answer);
    context.poll();
    ASSERT_EQ(pipeline.bulkhead()->waiting(), 1);
    waiting.request_stop();
    running.emit(asio::cancellation_type::terminal);
    context.run();
    EXPECT_EQ(kind_of(results.at(0)), "cancelled");
    EXPECT_EQ(kind_of(results.at(1)), "cancelled");
    EXPECT_EQ(pipeline.bulkhead()->in_use(), 0);
    EXPECT_EQ(pipeline.breaker()->window().calls, 0);
}

TEST_F(Coroutines, WaitForTokensAndPlacesOnOneThread) {
    const auto store = std::make_shared<MemoryCounter>();
    const auto pipeline =
        make_live({.rate_limit = {{.limit = 1000, .burst = 5, .max_wait = 1s, .shared = {{store}}}},
                   .bulkhead = {{.max_calls = 2, .max_wait = 1min}}});
    for (int call = 0; call < 30; ++call) {
        spawn(pipeline, {}, [](const Attempt&) { return answer_after(1ms, 1); });
    }
    context.run();
    EXPECT_EQ(std::ranges::count_if(results, [](const auto& result) { return result.has_value(); }), 30);
    EXPECT_EQ(store->asked, 30);
}

TEST_F(Coroutines, HedgeAndCancelTheLoser) {
    spawn(make_live({.hedge = {{1ms}}, .timeout = 1h}), {.idempotent = true}, [](const Attempt& attempt) {
        return answer_after(attempt.number() == 1 ? 1h : 0h, static_cast<int>(attempt.number()));
    });
    context.run();
    EXPECT_EQ(results.at(0).value(), 2);
}

TEST_F(Coroutines, InheritFromTheirParentAndDoNotMultiplyAttempts) {
    int attempts = 0;
    const auto pipeline = make_live({.retry = {{.backoff = {}}}});
    spawn(pipeline, {.tenant = "acme"}, [&](const Attempt& outer) {
        return run_async(pipeline, {.parent = &outer}, [&](const Attempt& inner) {
            attempts +=
                inner.call().tenant == "acme" && inner.deadline().time() == outer.deadline().time() ? 1 : 100;
            return answer_after(0s, fail(Error::transient("down")));
        });
    });
    context.run();
    EXPECT_EQ(attempts, 3);
}

TEST_F(Coroutines, ShareAPipelineAcrossThreads) {
    const auto pipeline =
        make_live({.hedge = {{1ms}}, .bulkhead = {{.max_calls = 8, .max_wait = 5ms}}, .timeout = 2ms});
    std::atomic<int> ended = 0;
    for (int call = 0; call < 200; ++call) {
        const auto work = [call](const Attempt&) { return answer_after(Duration{call % 4}, 1); };
        asio::co_spawn(
            context, run_async(pipeline, {.idempotent = true}, work),
            [&](const std::exception_ptr& thrown, const Result<int>&) { ended += thrown ? 0 : 1; });
    }
    on_threads(3, [&](int) { context.run(); });
    EXPECT_EQ(ended, 200);
    EXPECT_EQ(pipeline.bulkhead()->in_use(), 0);
}

}  // namespace
}  // namespace holdfast::testing
