#include <latch>

#include "jobs/engine_test.hpp"

namespace holdfast::testing {
namespace {

TEST_P(Engine, RunsEachJobOnceOnSeveralWorkers) {
    constexpr std::size_t total = 3000;
    add_many(total);
    std::vector<std::atomic<int>> runs(total + 1);
    const auto work = [&] {
        const auto handler = [&](Job& claimed) -> JobResult {
            return std::to_string(++runs.at(std::stoul(claimed.id())));
        };
        return Worker(backend->open().queue("q"), handler, {.concurrency = 20})
            .run_until_empty()
            .value()
            .completed;
    };
    auto other = std::async(std::launch::async, work);
    EXPECT_EQ(work() + other.get(), total);
    EXPECT_TRUE(std::all_of(runs.begin() + 1, runs.end(), [](const auto& times) { return times == 1; }));
    EXPECT_EQ(count(JobState::completed), total);
}

TEST_P(Engine, FindsTheFewQueuesWithWorkAmongMany) {
    std::vector<Queue> queues;
    while (queues.size() < 200) {
        queues.push_back(queue.client().queue("q" + std::to_string(queues.size())));
    }
    ASSERT_TRUE(queues[7].add_bulk(std::vector<JobSpec>(5, {.data = "7"})));
    ASSERT_TRUE(queues[90].add({.data = "90", .opts = {.priority = 3}}));
    ASSERT_TRUE(queues[199].add({.data = "199", .opts = {.delay = 20ms}}));
    const auto handler = [](Job& claimed) -> JobResult {
        EXPECT_EQ(claimed.queue().name(), "q" + claimed.data());
        if (claimed.data() == "199") {
            claimed.commit_with_result({.follow_ups = {{.queue = "q40", .job = {.data = "40"}}}});
        }
        return {};
    };
    EXPECT_EQ(Worker(queues, handler, {.concurrency = 2}).run_until_empty().value().completed, 8U);
}

TEST_P(Engine, LargeAndSmallPayloadsInOneBulkComeBackWhole) {
    std::vector<JobSpec> jobs(150);
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        const std::size_t size = index % 3 == 0 ? index : index * 700;
        jobs[index].data = '"' + std::string(size, static_cast<char>('a' + (index % 26))) + '"';
    }
    const auto ids = queue.add_bulk(jobs).value();
    drain([](Job& claimed) { return claimed.data(); }, {.concurrency = 100});
    for (std::size_t index = 0; index < jobs.size(); ++index) {
        EXPECT_TRUE(job(ids[index]).result == jobs[index].data) << index;
    }
}

TEST_P(Engine, FillsItsSlotsAndClaimsNothingAhead) {
    add_many(60);
    std::latch full(6);
    drain(
        [&](Job& claimed) {
            if (std::stoi(claimed.id()) <= 6) {
                full.arrive_and_wait();
            }
            EXPECT_LE(count(JobState::active), 6U);
            return succeed(claimed);
        },
        {.concurrency = 6});
    EXPECT_EQ(count(JobState::completed), 60U);
}

TEST_P(Engine, StoresAResultWhileOtherHandlersStillRun) {
    add_many(3);
    const WorkSummary summary = drain(
        [&](Job& claimed) -> JobResult {
            return claimed.id() == "1" ? "1" : queue.wait_for_result("1", 30s);
        },
        {.concurrency = 3});
    EXPECT_EQ(summary.completed, 3U);
}

TEST_P(Engine, RetriesAThrowThenDeadLettersItAndAnOperatorGivesItAllAttemptsAgain) {
    add({.retry_cycle = "R3/PT0.01S"});
    const auto handler = [](Job& claimed) -> JobResult {
        throw std::runtime_error("try " + std::to_string(claimed.attempt()));
    };
    EXPECT_EQ(drain(handler).failed, 1U);
    EXPECT_THAT(queue.history("1")->failures, ElementsAre("try 1", "try 2", "try 3"));
    EXPECT_EQ(drain(handler).failed, 0U);
    check(queue.retry("1"));
    drain(handler);
    EXPECT_EQ(job("1").error, "try 6");
}

TEST_P(Engine, FailsOnceAResultThatIsNotJson) {
    add({.attempts = 3});
    drain([](Job& /*claimed*/) { return "done"; });
    EXPECT_THAT(*job("1").error, HasSubstr("result is not valid JSON"));
    EXPECT_EQ(job("1").attempts_made, 1U);
}

TEST_P(Engine, PostponesWithoutUsingAnAttempt) {
    add();
    int runs = 0;
    drain([&](Job& claimed) -> JobResult {
        if (++runs == 1) {
            claimed.commit_with_result({.checkpoint = "polled"});
            return claimed.postpone(10ms);
        }
        return runs == 2 ? fail(Error::throttled("busy", 10ms))
                         : JobResult('"' + *claimed.last_checkpoint() + '"');
    });
    EXPECT_EQ(job("1").result, R"("polled")");
    EXPECT_EQ(job("1").attempts_made, 1U);
}

TEST_P(Engine, ResumesFromACheckpointAndCommitsFollowUpsOnlyWithSuccess) {
    add({.attempts = 2});
    drain([](Job& claimed) -> JobResult {
        claimed.commit_with_result(
            {.follow_ups = {{.queue = "after", .job = {.data = std::to_string(claimed.attempt())}}}});
        if (!claimed.last_checkpoint()) {
            check(claimed.checkpoint("half", {{.queue = "during"}}));
            EXPECT_EQ(claimed.last_checkpoint(), "half");
            EXPECT_TRUE(is_invalid(claimed.checkpoint("x", std::vector<FollowUp>(1001)), "limit of 1000"));
            EXPECT_TRUE(is_invalid(claimed.checkpoint(std::string(65'537, 'x')), "limit of 64KiB"));
            EXPECT_TRUE(
                is_invalid(claimed.commit({.logs = std::vector<std::string>(1001)}), "limit of 1000"));
            return fail(Error::transient("x"));
        }
        return {};
    });
    EXPECT_EQ(job("1").result, "null");
    EXPECT_EQ(client.queue("during").status()->total(), 1U);
    EXPECT_EQ(client.queue("after").status()->total(), 1U);
    EXPECT_EQ(client.queue("after").get("1")->data, "2");
}

TEST_P(Engine, RerunsFromTheNewCursorAJobThatLostTheRace) {
    const Partition partition{"counters", "a"};
    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(12, {.opts = {.partition = partition}})));
    const WorkSummary summary = drain(
        [](Job& claimed) -> JobResult {
            const int read = std::stoi(claimed.cursor().value_or("0"));
            check(read % 2 == 0 ? claimed.commit({.cursor = std::to_string(read)}) : Result<>());
            claimed.commit_with_result({.cursor = std::to_string(read + 1)});
            return {};
        },
        {.concurrency = 4});
    EXPECT_EQ(summary.completed, 12U);
    EXPECT_EQ(client.cursor(partition)->value, "12");
}

TEST_P(Engine, RunsAParentAgainAfterTheChildrenThatItAdded) {
    ASSERT_TRUE(queue.add({.name = "sum"}));
    ASSERT_TRUE(queue.add({.name = "hasty"}));
    Router router;
    router.on("job", [](Job& child) { return child.data(); });
    router.on("sum", [](Job& parent) -> JobResult {
        if (!parent.last_checkpoint()) {
            check(parent.checkpoint(
                "spawned", {{.job = {.data = "2"}, .child = true}, {.job = {.data = "3"}, .child = true}}));
            return parent.wait_for_children();
        }
        const auto children = parent.children().value();
        return std::to_string(std::stoi(children.at(0).value) + std::stoi(children.at(1).value));
    });
    router.on("hasty", [](Job& parent) {
        return parent.checkpoint("x", {{.child = true}}).map([] { return "1"; }).value();
    });
    drain(router);
    EXPECT_EQ(job("1").result, "5");
    EXPECT_THAT(*job("2").error, HasSubstr("wait_for_children"));
}

TEST_P(Engine, UntilEmptyWaitsForLiveChildrenElsewhereButNotForAStuckParentOrASchedule) {
    const Flow grandchild{.queue = "far", .job = {.opts = {.delay = 50ms}}};
    ASSERT_TRUE(queue.add_flow(
        {.job = {.opts = {.id = "live"}}, .children = {{.queue = "far", .children = {grandchild}}}}));
    ASSERT_TRUE(queue.add_flow(
        {.job = {.opts = {.id = "stuck"}}, .children = {{.queue = "far", .job = {.name = "unknown"}}}}));
    const Flow fatal{.queue = "far",
                     .job = {.name = "unknown", .opts = {.on_failure = OnFailure::fail_parent}}};
    ASSERT_TRUE(queue.add_flow({.job = {.opts = {.id = "doomed"}}, .children = {fatal}}));
    ASSERT_TRUE(queue.set_schedule("s", {.every = 1h}, {}));
    const Background elsewhere(client.queue("far"), Router().on("job", succeed));

    const WorkSummary summary = drain(succeed);
    EXPECT_EQ(std::tie(summary.emptied, summary.completed, summary.failed, summary.stuck),
              std::tuple(true, 2U, 1U, 1U));
    EXPECT_EQ(job("live").state, JobState::completed);
    EXPECT_THAT(*job("doomed").error, HasSubstr("child"));
    EXPECT_EQ(queue.status()->scheduled, 1U);
}

TEST_P(Engine, UntilEmptyGetsThroughALongChainOfStuckParents) {
    add();
    int depth = 0;
    const WorkSummary summary = drain([&](Job& claimed) -> JobResult {
        claimed.commit_with_result({.follow_ups = {{.child = true}}});
        return ++depth <= 1000 ? claimed.wait_for_children() : fail(Error::permanent("the end"));
    });
    EXPECT_EQ(summary.stuck, 1000U);
}

TEST_P(Engine, TakesASchedulesTurnsEvenWhenTheyFail) {
    const Background worker(queue, Router());
    ASSERT_TRUE(queue.set_schedule("s", {.every = 20ms, .limit = 3}, {}));
    EXPECT_TRUE(eventually([&] { return count(JobState::failed) == 3 && queue.schedules()->empty(); }));
    EXPECT_EQ(queue.status()->total(), 3U);
}

TEST_P(Engine, ServesSeveralQueuesInTurnFromOnePool) {
    add_many(3);
    ASSERT_TRUE(client.queue("p").add_bulk(std::vector<JobSpec>(2)));
    std::string order;
    const auto handler = [&](Job& claimed) {
        order += claimed.queue().name();
        return succeed(claimed);
    };
    ASSERT_TRUE(succeeds(Worker({queue, client.queue("p")}, handler).run_until_empty()));
    EXPECT_EQ(order, "qpqpq");
    EXPECT_TRUE(
        is_invalid(Worker({queue, backend->open().queue("p")}, handler).run_until_empty(), "one client"));
    EXPECT_TRUE(is_invalid(Worker(queue, handler, {.concurrency = 0}).run_until_empty(), "concurrency"));
}

TEST_P(Engine, AppliesTheWorkersRetentionUnlessTheJobHasItsOwn) {
    add_many(10);
    drain(succeed, {.concurrency = 3, .keep_completed = {.count = 2}});
    EXPECT_EQ(count(JobState::completed), 2U);
    add({.keep_completed = Retention{}});
    drain(succeed, {.keep_completed = {.count = 2}});
    EXPECT_EQ(count(JobState::completed), 3U);
}

}  // namespace
}  // namespace holdfast::testing
