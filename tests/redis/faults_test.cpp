// A real Redis that is killed, cut off, silent, busy and full.

#include <holdfast/ops/chaos.hpp>

#include "redis/redis_test.hpp"

namespace holdfast::testing {
namespace {

using Kind = ops::Fault::Kind;

class RedisFaults : public ::testing::Test {
protected:
    Queue through_proxy(Duration timeout = 10s) const {
        return Client::open(fmt::format("redis://127.0.0.1:{}", proxy.port()), {.timeout = timeout})
            ->queue("q");
    }

    RedisServer redis{{"--appendonly", "yes", "--appendfsync", "always"}};
    Queue direct = Client::open(redis.url())->queue("q");
    ops::ChaosProxy proxy =
        ops::ChaosProxy::start({.upstream = fmt::format("tcp://127.0.0.1:{}", redis.port())}).value();
};

TEST_F(RedisFaults, ACrashLongerThanTheLeaseLosesNoJobAndRepeatsNoHandler) {
    const WorkerOptions options{.concurrency = 8, .lease = 1s};

    Load load(direct, options);
    ASSERT_TRUE(load.goes_on());
    redis.kill();
    std::this_thread::sleep_for(1500ms);
    redis.restart();
    ASSERT_TRUE(load.goes_on());
    const Load::Outcome outcome = load.finish();
    expect_whole(outcome);
    EXPECT_EQ(outcome.failed_adds, 0U);
}

TEST_F(RedisFaults, ALongJobOutlastsACrashBesideAnotherWorker) {
    std::atomic<int> runs = 0;
    std::stop_source release;
    const auto handler = [&](Job& job) {
        ++runs;
        sleep_unless_stopped(1min, release.get_token());
        return succeed(job);
    };
    const Background first(direct, handler, {.lease = 1s});
    const Background second(Client::open(redis.url())->queue("q"), handler, {.lease = 1s});
    ASSERT_TRUE(direct.add({}));
    ASSERT_TRUE(eventually([&] { return runs == 1; }));
    // Each step outlasts a lease: both workers have been in contact for one, then the lock expires, then
    // again.
    std::this_thread::sleep_for(1200ms);
    redis.kill();
    std::this_thread::sleep_for(1200ms);
    redis.restart();
    std::this_thread::sleep_for(1800ms);
    release.request_stop();
    EXPECT_EQ(direct.wait_for_result("1", 30s).value(), "1");
    EXPECT_EQ(runs, 1);
}

TEST_F(RedisFaults, LostRepliesAddNoJobTwiceAndLoseNone) {
    Load load(through_proxy(), {.concurrency = 8});
    ASSERT_TRUE(load.goes_on());
    check(proxy.chaos().add({.kind = Kind::drop_reply, .rate = 0.3, .match = "EVALSHA"}));
    ASSERT_TRUE(load.goes_on(300));
    proxy.chaos().clear();
    expect_whole(load.finish());
    EXPECT_GT(proxy.chaos().stats().faults, 20U);
}

TEST_F(RedisFaults, EveryKindOfWriteHappensOnceWhenItsReplyIsLost) {
    const Queue queue = through_proxy();
    ASSERT_TRUE(queue.add({.opts = {.partition = Partition{"s", "k"}}}));
    const auto lose_reply = [&](const char* match) {
        check(proxy.chaos().add({.kind = Kind::drop_reply, .count = 1, .match = match}));
    };
    int runs = 0;
    const auto summary =
        Worker(queue, [&](Job& job) -> JobResult {
            ++runs;
            lose_reply("follow_ups");
            check(job.commit({.cursor = "a", .follow_ups = {{.queue = "p"}}, .logs = {"once"}}));
            lose_reply("\"fail\"");
            return fail(Error::permanent("no"));
        }).run_until_empty();
    EXPECT_EQ(std::tuple(runs, summary.value().failed), std::tuple(1, 1U));
    lose_reply("operate");
    EXPECT_TRUE(succeeds(queue.retry("1")));

    EXPECT_EQ(proxy.chaos().stats().faults, 3U);
    EXPECT_THAT(direct.history("1")->logs, ElementsAre("once"));
    EXPECT_EQ(direct.get("1")->attempts_made, 1U);
    EXPECT_EQ(direct.client().queue("p").status()->total(), 1U);
    EXPECT_EQ(direct.client().cursor({"s", "k"})->version, 1U);
}

TEST_F(RedisFaults, ASilentConnectionIsNoticedAndReplaced) {
    const Queue queue = through_proxy(1s);
    check(proxy.chaos().add({.kind = Kind::black_hole, .count = 1, .match = "EVALSHA"}));
    EXPECT_EQ(queue.add({}).value(), "1");
    EXPECT_EQ(proxy.chaos().stats().faults, 1U);
}

TEST_F(RedisFaults, ASharedLimitGivesUpOnASilentServerWithoutTryingAgain) {
    const auto counter = through_proxy().client().shared_counter();
    check(proxy.chaos().add({.kind = Kind::black_hole, .count = 1, .match = "take_tokens"}));
    EXPECT_THAT(message_of(counter->take("a", {.cost = 1s, .capacity = 1s}, 50ms)),
                HasSubstr("no reply: silent"));
    EXPECT_EQ(counter->take("a", {.cost = 1s, .capacity = 1s}, 5s).value(), 0s);
}

TEST_F(RedisFaults, AProducerHearsAtItsDeadlineWhetherItsJobMayBeStored) {
    const Queue queue = through_proxy(300ms);
    ASSERT_TRUE(queue.add({}));
    check(proxy.chaos().add({.kind = Kind::drop_reply, .match = "EVALSHA"}));
    const auto unsure = queue.add({});
    EXPECT_EQ(unsure.error().kind, ErrorKind::unknown_outcome);
    EXPECT_THAT(message_of(queue.add_bulk(std::vector<JobSpec>(1500))),
                HasSubstr("stored the first 0 of 1500 jobs, and perhaps the next 1000"));
    EXPECT_EQ(direct.status()->total(), 1002U);

    const Queue impatient = Client::open(redis.url() + "?timeout=300ms")->queue("q");
    EXPECT_EQ(impatient.client().timeout(), 300ms);
    redis.kill();
    const auto refused = impatient.add({});
    EXPECT_EQ(refused.error().kind, ErrorKind::transient);
    EXPECT_TRUE(fails_with(refused, ErrorCode::timed_out, "nothing was stored"));
}

TEST_F(RedisFaults, AWorkerWaitsForAServerThatIsNotUpYetOrIsStillLoading) {
    ASSERT_TRUE(direct.add_bulk(std::vector<JobSpec>(200)));
    redis.call({"CONFIG", "SET", "appendonly", "no"});
    redis.call({"SAVE"});
    redis.kill();
    auto working = std::async(std::launch::async, [&] {
        return Worker(Client::open(redis.url()).value().queue("q"), succeed).run_until_empty();
    });
    EXPECT_EQ(working.wait_for(300ms), std::future_status::timeout);
    redis.restart({"--appendonly", "no", "--key-load-delay", "5000",
                   "--loading-process-events-interval-bytes", "1024"});
    EXPECT_EQ(working.get().value().completed, 200U);
    EXPECT_NE(redis.info("errorstat_LOADING"), "");
}

TEST_F(RedisFaults, WorkGoesOnAfterTheServerWasBusyOrReadOnlyOrLostItsScripts) {
    redis.call({"CONFIG", "SET", "busy-reply-threshold", "10"});
    Load load(direct, {.concurrency = 8});
    ASSERT_TRUE(load.goes_on());
    redis.call({"EVAL",
                "local stop = redis.call('TIME')[1] + 2 while redis.call('TIME')[1] + 0 < stop do end", "0"});
    ASSERT_TRUE(load.goes_on());
    redis.call({"SCRIPT", "FLUSH"});
    ASSERT_TRUE(load.goes_on());
    redis.call({"REPLICAOF", "127.0.0.1", std::to_string(free_port())});
    ASSERT_TRUE(eventually([&] { return !redis.info("errorstat_READONLY").empty(); }));
    redis.call({"REPLICAOF", "NO", "ONE"});
    ASSERT_TRUE(load.goes_on());
    expect_whole(load.finish());
    EXPECT_NE(redis.info("errorstat_BUSY"), "");
}

TEST_F(RedisFaults, AFullServerRefusesNewJobsAndStillLetsOldOnesFinish) {
    ASSERT_TRUE(direct.add_bulk(std::vector<JobSpec>(10)));
    redis.call({"CONFIG", "SET", "maxmemory", "1"});
    EXPECT_TRUE(fails_with(add_one(redis.url()), ErrorCode::store_full,
                           "out of memory; raise maxmemory, or remove finished jobs; nothing was stored"));
    EXPECT_EQ(Worker(direct, succeed).run_until_empty().value().completed, 10U);
    EXPECT_EQ(direct.clean(JobState::completed).value(), 10U);
}

TEST_F(RedisFaults, AWorkerWhoseCommitMustWaitKeepsItsJobs) {
    ASSERT_TRUE(direct.add({}));
    std::atomic<int> runs = 0;
    const auto handler = [&](Job& job) {
        ++runs;
        redis.call({"CONFIG", "SET", "maxmemory", "1"});
        check(job.checkpoint("x", {{.queue = "p"}}));
        return succeed(job);
    };
    const Background first(direct, handler, {.lease = 1s});
    const Background second(Client::open(redis.url())->queue("q"), handler, {.lease = 1s});
    ASSERT_TRUE(eventually([&] { return runs == 1; }));
    // Time for the lease to run out, and for the other worker to notice.
    std::this_thread::sleep_for(2s);
    redis.call({"CONFIG", "SET", "maxmemory", "0"});
    EXPECT_EQ(direct.wait_for_result("1", 10s).value(), "1");
    EXPECT_EQ(runs, 1);
}

TEST_F(RedisFaults, ABatchOutlastsACrashOfItsStore) {
    const Program program(redis.url() + "?timeout=200ms");
    Process batch = program.start(
        {"run", "-", "-j2", "--", "sh", "-c", "echo $0 >> log; sleep 0.01; echo $0"}, numbered_lines(100));
    ASSERT_TRUE(eventually([&] { return program.lines_of("log").size() > 10; }));
    redis.kill();
    ASSERT_TRUE(eventually([&] { return batch.err().find("waiting for the store") != std::string::npos; }));
    std::this_thread::sleep_for(500ms);
    redis.restart();
    EXPECT_EQ(batch.wait().status, 0) << batch.err();
    EXPECT_EQ(batch.out(), numbered_lines(100));
    EXPECT_EQ(program.lines_of("log").size(), 100U);
}

}  // namespace
}  // namespace holdfast::testing
