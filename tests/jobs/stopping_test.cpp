#include <latch>

#include "jobs/engine_test.hpp"

namespace holdfast::testing {
namespace {

TEST_P(Engine, ATimeoutUsesAnAttemptEvenIfTheHandlerThenReturnsAResult) {
    add({.attempts = 2, .timeout = 20ms});
    drain([](Job& claimed) {
        std::ignore = wait_for_stop(claimed);
        EXPECT_EQ(claimed.stop_reason(), StopReason::timeout);
        return succeed(claimed);
    });
    EXPECT_THAT(queue.history("1")->failures, ElementsAre("timed out after 20ms", "timed out after 20ms"));
}

TEST_P(Engine, CancelsARunningJobFromAnotherClient) {
    add({.attempts = 5});
    const Background worker(queue, wait_for_stop);
    ASSERT_TRUE(eventually([&] { return count(JobState::active) == 1; }));
    check(backend->open().queue("q").cancel("1"));
    EXPECT_TRUE(fails_with(queue.wait_for_result("1", 10s), ErrorCode::job_failed, "cancelled"));
}

TEST_P(Engine, RenewsLeasesWhileEveryHandlerIsBusy) {
    add_many(2);
    std::latch started(3);
    const WorkerOptions brief{.concurrency = 2, .lease = 500ms};
    const Background owner(
        queue,
        [&](Job& claimed) {
            started.count_down();
            // Time itself is what is tested: three leases of it.
            return sleep_unless_stopped(1500ms, claimed.stop_token()) ? JobResult("2") : claimed.stopped();
        },
        brief);
    started.arrive_and_wait();
    EXPECT_EQ(drain(succeed, brief).completed, 0U);
    EXPECT_EQ(job("1").result, "2");
}

TEST_P(Engine, TellsAHandlerThatItsJobIsLost) {
    add();
    drain([&](Job& claimed) {
        check(queue.destroy());
        EXPECT_TRUE(fails_with(claimed.checkpoint("x"), ErrorCode::job_lost));
        EXPECT_EQ(claimed.stop_reason(), StopReason::lost);
        EXPECT_TRUE(claimed.abort_token().stop_requested());
        return succeed(claimed);
    });
    EXPECT_EQ(queue.status()->total(), 0U);
}

TEST_P(Engine, OnShutdownKeepsWhatEndsOrCheckpointsAndUsesNoAttempt) {
    add_many(4);
    std::latch started(4);
    Background worker(queue,
                      [&](Job& claimed) -> JobResult {
                          started.count_down();
                          std::ignore = wait_for_stop(claimed);
                          EXPECT_FALSE(claimed.abort_token().stop_requested());
                          if (claimed.id() == "2") {
                              check(claimed.checkpoint("half"));
                              return claimed.stopped();
                          }
                          return claimed.id() == "1" ? JobResult("1")
                                                     : throw std::runtime_error("interrupted");
                      },
                      {.concurrency = 3});
    started.arrive_and_wait();

    EXPECT_EQ(worker.shut_down()->completed, 1U);
    EXPECT_EQ(count(JobState::waiting), 3U);
    EXPECT_EQ(job("2").checkpoint, "half");
    EXPECT_EQ(job("3").attempts_made + job("3").crashes, 0U);
    EXPECT_EQ(job("4").started_at, std::nullopt);
}

TEST_P(Engine, CanLetHandlersFinishOnShutdown) {
    add_many(2);
    std::stop_source stop;
    const auto handler = [&](Job& claimed) {
        stop.request_stop();
        return sleep_unless_stopped(100ms, claimed.stop_token()) ? JobResult("1") : claimed.stopped();
    };
    EXPECT_EQ(Worker(queue, handler, {.finish_on_shutdown = true}).run(stop.get_token())->completed, 1U);
    EXPECT_EQ(count(JobState::waiting), 1U);
}

TEST_P(Engine, HandsBackAtTheEndOfTheGraceAJobWhoseHandlerIgnoresIt) {
    add();
    std::latch started(2);
    std::latch released(1);
    Background worker(queue,
                      [&](Job& claimed) {
                          started.count_down();
                          released.wait();
                          EXPECT_TRUE(claimed.abort_token().stop_requested());
                          EXPECT_TRUE(fails_with(claimed.checkpoint("late"), ErrorCode::job_lost));
                          return succeed(claimed);
                      },
                      {.grace = 20ms});
    started.arrive_and_wait();
    EXPECT_TRUE(succeeds(worker.shut_down()));
    EXPECT_EQ(job("1").state, JobState::waiting);
    released.count_down();
}

}  // namespace
}  // namespace holdfast::testing
