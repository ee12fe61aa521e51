#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <holdfast/async.hpp>
#include <holdfast/json.hpp>

#include "jobs/engine_test.hpp"

namespace holdfast::testing {
namespace {

namespace asio = boost::asio;

asio::awaitable<void> pause_for(Duration time) {
    asio::steady_timer timer(co_await asio::this_coro::executor, time);
    co_await timer.async_wait(asio::use_awaitable);
}

AsyncJobResult wait_for_ever(Job& /*job*/) {
    co_await pause_for(1h);
    co_return "1";
}

AsyncJobResult meet(std::atomic<int>* arrived, int expected) {
    for (++*arrived; *arrived < expected;) {
        co_await pause_for(20ms);
    }
    co_return "1";
}

/// It takes the payload by reference, which `typed` must make safe.
AsyncJobResult echo_later(Job& job, const std::string& text) {
    check(co_await async_commit(job, {.checkpoint = text}));
    co_await pause_for(1ms);
    co_return encode_json(text + *job.last_checkpoint());
}

TEST_P(Engine, RunsMoreCoroutinesAtOnceThanOneCallClaims) {
    add_many(1500);
    std::atomic<int> arrived = 0;
    EXPECT_EQ(drain([&](Job& /*claimed*/) { return meet(&arrived, 1500); }, {.concurrency = 1500}).completed,
              1500U);
}

TEST_P(Engine, RoutesToTypedCoroutinesThatCommit) {
    const std::string text(40, 'x');
    ASSERT_TRUE(queue.add({.name = "echo", .data = '"' + text + '"'}));
    ASSERT_TRUE(queue.add({.name = "echo", .data = "5"}));
    ASSERT_TRUE(queue.add({.name = "throw"}));
    add();
    AsyncRouter router;
    router.on("echo", typed<std::string>(echo_later));
    router.on("throw", [](Job& /*claimed*/) -> AsyncJobResult { throw std::runtime_error("early"); });
    asio::thread_pool threads(1);
    drain(on_executor(threads.get_executor(), router));

    EXPECT_EQ(job("1").result, '"' + text + text + '"');
    EXPECT_THAT(*job("2").error, HasSubstr("cannot decode"));
    EXPECT_EQ(job("3").error, "early");
    EXPECT_THAT(*job("4").error, HasSubstr("no handler"));
}

TEST_P(Engine, CancelsACoroutineOnTimeoutAndAtTheEndOfTheGrace) {
    add({.timeout = 1ms});
    add();
    Background worker(queue, wait_for_ever, {.concurrency = 2, .grace = 10ms});
    EXPECT_EQ(queue.wait_for_result("1", 30s).error().message, "timed out after 1ms");
    ASSERT_TRUE(succeeds(worker.shut_down()));
    EXPECT_EQ(job("2").state, JobState::waiting);
}

}  // namespace
}  // namespace holdfast::testing
