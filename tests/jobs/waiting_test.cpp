// Many threads that wait at once: for jobs' results, and for their own commits.

#include <latch>

#include "jobs/engine_test.hpp"

namespace holdfast::testing {
namespace {

JobResult echo_unless_negative(Job& job) {
    return job.data().starts_with('-') ? fail(Error::permanent(job.data())) : JobResult(job.data());
}

TEST_P(Engine, CallersThatWaitTogetherEachGetTheirOwnOutcome) {
    const Background worker(queue, echo_unless_negative, {.concurrency = 8});
    std::vector<std::jthread> callers(12);
    for (int number = 0; std::jthread & caller : callers) {
        caller = std::jthread([this, first = 100 * ++number] {
            for (int value = first; value < first + 20; ++value) {
                const std::string data = std::to_string(value % 4 == 0 ? -value : value);
                const JobOptions options{
                    .id = value % 2 == 0 ? "own" + data : "",
                    .keep_completed = value % 3 == 0 ? Retention{.count = 0} : Retention{}};
                const auto outcome =
                    queue.wait_for_result(queue.add({.data = data, .opts = options}).value(), 30s);
                EXPECT_EQ(outcome ? *outcome : outcome.error().message, data);
                EXPECT_EQ(outcome.has_value(), value % 4 != 0);
            }
        });
    }
}

TEST_P(Engine, ACallerNeverGetsTheResultOfAnEarlierJobWithTheSameId) {
    const Background worker(queue, echo_unless_negative, {.concurrency = 8});
    std::vector<std::jthread> callers(6);
    for (int number = 0; std::jthread & caller : callers) {
        caller = std::jthread([this, id = "own" + std::to_string(++number)] {
            for (int round = 0; round < 50; ++round) {
                const std::string data = std::to_string(round);
                ASSERT_TRUE(queue.add({.data = data, .opts = {.id = id, .keep_completed = {{.count = 0}}}}));
                EXPECT_EQ(queue.wait_for_result(id, 30s), data);
            }
        });
    }
}

TEST_P(Engine, ACallerThatJoinsOthersKeepsItsOwnTimeoutAndIgnoresAnEarlierFailure) {
    const std::string never = add({.delay = 1h});
    auto first = std::async(std::launch::async, [&] { return queue.wait_for_result(never, 60s); });
    for (int round = 0; round < 20; ++round) {
        const std::string id = add();
        check(queue.cancel(id));
        check(queue.retry(id));
        EXPECT_TRUE(fails_with(queue.wait_for_result(id, 5ms), ErrorCode::timed_out));
    }
    check(queue.remove(never));
    EXPECT_TRUE(fails_with(first.get(), ErrorCode::not_found));
}

TEST_P(Engine, MoreHandlersCommitAtOnceThanOneExchangeTakes) {
    constexpr std::size_t total = 40;
    add_many(total);
    const Queue later = queue.client().queue("later");
    std::latch all_running(total);
    const auto handler = [&](Job& claimed) -> JobResult {
        all_running.arrive_and_wait();
        check(claimed.checkpoint("1", std::vector<FollowUp>(300, {.queue = "later"})));
        check(claimed.checkpoint("2"));
        return *claimed.last_checkpoint();
    };
    EXPECT_EQ(drain(handler, {.concurrency = total}).completed, total);
    EXPECT_EQ(later.status()->count(JobState::waiting), total * 300);
}

}  // namespace
}  // namespace holdfast::testing
