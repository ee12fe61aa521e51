// One queue, shared with real BullMQ 5 and 6 and with Bull Board.

#include <algorithm>

#include "jobs/store.hpp"
#include "redis/redis_test.hpp"
#include "support/node_peer.hpp"

namespace holdfast::testing {
namespace {

JobResult echo(Job& job) {
    return job.data();
}

class BullMq : public ::testing::TestWithParam<std::string> {
protected:
    NodePeer start(const std::string& script) const { return {GetParam(), redis.port(), script}; }
    std::string node(const std::string& script) const { return start(script).result(); }
    JobRecord job(const std::string& id) const { return queue.get(id).value(); }
    WorkSummary drain(Handler handler, WorkerOptions options = {}) const {
        return Worker(queue, std::move(handler), std::move(options)).run_until_empty().value();
    }
    std::vector<std::string> keys(const char* pattern) const {
        const auto found = redis.call({"KEYS", pattern});
        std::vector<std::string> names;
        names.reserve(found.size());
        for (std::size_t index = 0; index < found.size(); ++index) {
            names.emplace_back(found[index].text());
        }
        return names;
    }

    RedisServer redis;
    Client client = Client::open(redis.url()).value();
    Queue queue = client.queue("q");
};

INSTANTIATE_TEST_SUITE_P(, BullMq, ::testing::Values("bullmq5", "bullmq"),
                         [](const auto& instance) { return instance.param == "bullmq" ? "6" : "5"; });

TEST_P(BullMq, WeRunItsJobsInItsOrderAndItHearsOfThem) {
    NodePeer producer = start(R"(
        const events = await listen(), heard = [];
        for (const name of ['active', 'progress', 'completed', 'failed', 'delayed', 'retries-exhausted']) {
          events.on(name, ({ jobId }) => jobId === 'flaky' && heard.push(name));
        }
        const late = await queue.add('late', '\ud83d', { delay: 700 });
        await queue.add('low', 1, { priority: 5 });
        await queue.add('high', 1, { priority: 1 });
        await queue.add('plain', [], { deduplication: { id: 'd' } });
        await queue.add('dropped', [], { deduplication: { id: 'd' } });
        await queue.add('flaky', 1, { jobId: 'flaky', lifo: true, attempts: 2, backoff: { type: 'exponential', delay: 300 } });
        signal('added');
        assert.equal(await late.waitUntilFinished(events), '\ud83d');
        await until(() => heard.includes('retries-exhausted'));
        const flaky = await queue.getJob('flaky');
        assert.equal((await queue.add('again', 1, { deduplication: { id: 'd' }, delay: 1e6 })).id, '7');
        return [heard, flaky.attemptsMade, flaky.attemptsStarted, flaky.stacktrace, flaky.progress, await flaky.getState(),
                (await queue.getJobLogs('flaky')).logs, (await queue.getMetrics('completed')).meta.count, (await queue.getWorkers()).length];
    )");
    ASSERT_TRUE(eventually([&] { return producer.has_signalled("added"); }));
    std::vector<std::string> order;
    Background worker(queue,
                      [&](Job& claimed) -> JobResult {
                          order.push_back(claimed.name());
                          if (claimed.name() != "flaky") {
                              return claimed.data();
                          }
                          check(claimed.commit({.progress = R"({"n":1})", .logs = {"naïve"}}));
                          return fail(Error::transient(fmt::format("try {}", claimed.attempt())));
                      },
                      {.bullmq_metric_minutes = 60});
    EXPECT_EQ(producer.result(),
              R"([["active","progress","delayed","active","progress","failed","retries-exhausted"],2,2,)"
              R"(["try 1","try 2"],{"n":1},"failed",["naïve","naïve"],4,1])");
    ASSERT_TRUE(worker.shut_down());
    std::erase(order, "late");
    EXPECT_THAT(order, ElementsAre("flaky", "plain", "high", "low", "flaky"));
}

TEST_P(BullMq, ItRunsOurJobsInOurOrderAndWeHearOfThem) {
    const std::string exact = R"({"empty":[],"big":9007199254740993,"text":"日本 😀 مرحبا"})";
    const JobOptions once{.deduplication = Deduplication{.id = "d"}};
    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>{
        {.name = "low", .opts = {.priority = 5}},
        {.name = "high", .opts = {.priority = 1, .keep_completed = Retention{.count = 0}}},
        {.name = "plain", .data = exact, .opts = once},
        {.name = "dropped", .opts = once},
        {.name = "flaky", .opts = {.id = "flaky", .lifo = true, .attempts = 2, .backoff = {.delay = 300ms}}},
        {.name = "late", .opts = {.id = "late", .delay = 500ms}}}));
    NodePeer worker = start(R"(
        const order = [];
        work(async (job) => {
          job.name !== 'late' && order.push(job.name);
          await job.updateProgress(50);
          await job.log('noted');
          if (job.name === 'flaky') throw new Error('no');
          return job.data.empty ?? job.name;
        });
        await until(async () => (await queue.getCompletedCount()) === 3 && (await queue.getFailedCount()) === 1);
        return order;
    )");
    EXPECT_EQ(queue.wait_for_result("late", 30s).value(), R"("late")");
    EXPECT_TRUE(fails_with(queue.wait_for_result("flaky", 30s), ErrorCode::job_failed, "no"));
    EXPECT_EQ(worker.result(), R"(["flaky","plain","high","low","flaky"])");
    EXPECT_EQ(queue.wait_for_result("2", 0s).value(), R"("high")");
    EXPECT_EQ(std::tuple(job("3").data, job("3").result, job("3").progress), std::tuple(exact, "[]", "50"));
    EXPECT_THAT(queue.history("3")->logs, ElementsAre("noted"));
    EXPECT_NE(queue.add({.opts = once}).value(), "3");
}

TEST_P(BullMq, BothKindsOfWorkerShareOneQueueAndItsLimits) {
    check(queue.set_concurrency(6));
    NodePeer peer = start(R"(
        assert.equal(await queue.getGlobalConcurrency(), 6);
        await queue.setGlobalRateLimit(150, 249.5);
        let ran = 0;
        await work(async () => { ++ran; await sleep(2); return 'node'; }, { concurrency: 10 }).waitUntilReady();
        await queue.addBulk(Array.from({ length: 300 }, () => ({ name: 'job', data: 1 })));
        signal('added');
        await until(async () => (await queue.getCompletedCount()) === 600);
        return ran;
    )");
    std::atomic<int> ours = 0;
    const Background worker(queue,
                            [&](Job& claimed) {
                                EXPECT_LE(queue.status()->count(JobState::active), 6U);
                                ++ours;
                                return echo(claimed);
                            },
                            {.concurrency = 3});
    ASSERT_TRUE(eventually([&] { return peer.has_signalled("added"); }));
    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(300)));
    const int theirs = std::stoi(peer.result());
    EXPECT_EQ(theirs + ours, 600);
    EXPECT_TRUE(theirs > 0 && ours > 0);

    // 600 jobs fill four windows, so the last starts three windows or more after the first.
    std::vector<WallTime> starts;
    check(queue.for_each({.state = JobState::completed},
                         [&](const JobRecord& done) { return starts.push_back(*done.started_at), true; }));
    EXPECT_GE(std::ranges::max(starts) - std::ranges::min(starts), 730ms);
}

TEST_P(BullMq, EitherSideFinishesTheOthersFlows) {
    node(R"(
        const child = (name, opts) => ({ name, queueName: 'kids', data: name, opts });
        await flows().add({ name: 'theirs', queueName: 'q', opts: { jobId: 'theirs' },
                            children: [child('a'), child('bad', { ignoreDependencyOnFailure: true })] });
        await flows().add({ name: 'doomed', queueName: 'q', opts: { jobId: 'doomed' }, children: [child('bad', { failParentOnFailure: true })] });
        const lone = await queue.add('lone', 1, { jobId: 'lone', delay: 1e6 });
        await queueNamed('kids').add('numbered', 7, { parent: { id: 'lone', queue: lone.queueQualifiedName } });
    )");
    ASSERT_TRUE(Worker(client.queue("kids"), [](Job& child) {
                    return child.name() == "bad" ? fail(Error::permanent("no")) : echo(child);
                }).run_until_empty());
    EXPECT_EQ(queue.children("lone")->at(0).value, "7");
    const auto child = [](const char* name, OnFailure choice) {
        return Flow{.queue = "kids", .job = {.name = name, .opts = {.on_failure = choice}}};
    };
    ASSERT_TRUE(queue.add_flow(
        {.job = {.opts = {.id = "ours"}}, .children = {child("b", {}), child("bad", OnFailure::ignore)}}));
    ASSERT_TRUE(queue.add_flow(
        {.job = {.opts = {.id = "ours-doomed"}}, .children = {child("bad", OnFailure::fail_parent)}}));
    EXPECT_EQ(node(R"(
        const parents = work(async (job) => [Object.values(await job.getChildrenValues()), Object.values(await job.getIgnoredChildrenFailures())]);
        await until(async () => (await queue.getCompletedCount()) === 1 && (await queue.getFailedCount()) === 1);
        await parents.close();
        work(async (job) => { if (job.name === 'bad') throw new Error('nope'); return job.name; }, {}, 'kids');
        await until(async () => (await queue.getWaitingCount()) === 2);
        return (await queue.getJob('theirs')).returnvalue;
    )"),
              R"([["a"],["no"]])");
    check(queue.remove("lone"));
    drain([](Job& parent) {
        const auto children = parent.children().value();
        return fmt::format(R"([{},"{}"])", children.at(0).value, children.at(1).value);
    });
    EXPECT_EQ(job("ours").result, R"(["b","nope"])");
    EXPECT_THAT(*job("doomed").error, HasSubstr("child bull:kids:"));
    EXPECT_THAT(*job("ours-doomed").error, HasSubstr("child bull:kids:"));
}

TEST_P(BullMq, EitherSideTakesTheTurnsOfTheOthersSchedules) {
    node(R"(
        await queue.upsertJobScheduler('every', { every: 50, limit: 3 }, { name: 'e', data: [], opts: { attempts: 4, keepLogs: 2, custom: [1] } });
        await queue.upsertJobScheduler('cron', { pattern: '* * * * * *', tz: 'Asia/Tokyo' }, { name: 'c' });
    )");
    {
        const Background worker(queue, [](Job& turn) {
            EXPECT_EQ(std::tie(turn.options().attempts, turn.options().keep_logs),
                      turn.name() == "e" ? std::tuple(4U, 2U) : std::tuple(1U, 0U));
            return echo(turn);
        });
        ASSERT_TRUE(eventually([&] { return queue.status()->count(JobState::completed) >= 5; }));
    }
    ASSERT_TRUE(queue.set_schedule("ours", {.every = 50ms, .limit = 3}, {.name = "o", .data = "[1]"}));
    EXPECT_EQ(node(R"(
        const done = async (name) => (await queue.getCompleted()).filter((job) => job.name === name);
        const before = (await done('c')).length, ours = await queue.getJobScheduler('ours');
        work(async (job) => job.data);
        await until(async () => (await done('c')).length >= before + 2 && (await done('o')).length === 3);
        return [(await done('e')).map((job) => [job.data, job.opts.custom]), (await done('o')).map((job) => job.returnvalue),
                Number(ours.every), await queue.removeJobScheduler('cron')];
    )"),
              "[[[[],[1]],[[],[1]],[[],[1]]],[[1],[1],[1]],50,true]");
    EXPECT_EQ(queue.status()->count(JobState::delayed), 0U);
}

TEST_P(BullMq, NoJobIsLostWhoeverPausesAddsAndResumes) {
    node("await queue.add('job', 1); await queue.pause(); await queue.add('job', 2);");
    ASSERT_TRUE(queue.add({}));
    EXPECT_TRUE(queue.status()->paused);
    node("await queue.resume();");
    check(queue.pause());
    ASSERT_TRUE(queue.add({}));
    node(
        "assert(await queue.isPaused()); await queue.add('job', 5); await queue.resume(); await "
        "queue.pause(); await queue.add('job', 6);");
    check(queue.resume());
    EXPECT_THAT(ids_in(queue, JobState::waiting), ElementsAre("1", "2", "3", "4", "5", "6"));
    EXPECT_EQ(drain(echo).completed, 6U);
}

TEST_P(BullMq, WeKeepItsRulesForRetentionAndForTheLastJob) {
    NodePeer producer = start(R"(
        await queue.addBulk([true, 2, 2, { count: 2 }].map((removeOnComplete) => ({ name: 'job', data: 0, opts: { removeOnComplete } })));
        const last = { deduplication: { id: 'd', keepLastIfActive: true } };
        const holder = await queue.add('holder', 1, last);
        signal('added');
        await until(() => holder.isActive());
        await queue.add('next', 2, last);
        await queue.add('next', 3, last);
    )");
    ASSERT_TRUE(eventually([&] { return producer.has_signalled("added"); }));
    drain([&](Job& claimed) {
        return claimed.name() == "holder" ? JobResult(producer.result()) : echo(claimed);
    });
    EXPECT_THAT(ids_in(queue, JobState::completed), ElementsAre("3", "4", "5", "7"));
    EXPECT_EQ(job("7").result, "3");
}

TEST_P(BullMq, EachSideRecoversTheOthersDeadWorker) {
    ASSERT_TRUE(queue.add({}));
    {
        const NodePeer doomed = start(
            "work(async () => { signal('running'); await sleep(1e5); }, { lockDuration: 300 }); await "
            "sleep(1e5);");
        ASSERT_TRUE(eventually([&] { return doomed.has_signalled("running"); }));
    }
    EXPECT_EQ(drain(echo, {.lease = 200ms}).completed, 1U);

    ASSERT_TRUE(queue.add({}));
    EXPECT_EQ(
        Program(redis.url()).run({"work", "q", "--lease", "300ms", "--", "sh", "-c", "kill -9 $PPID"}).status,
        137);
    redis.call({"DEL", "bull:q:stalled-check"});
    node(
        "work(async () => 'node', { stalledInterval: 100 }); await until(async () => (await "
        "queue.getCompletedCount()) === 2);");
    EXPECT_EQ(std::tuple(job("2").result, job("2").crashes), std::tuple(R"("node")", 1U));
}

TEST_P(BullMq, OurRenewalsKeepAJobFromItsStalledCheckAndItsClaimFencesUs) {
    ASSERT_TRUE(queue.add({}));
    drain(
        [&](Job& claimed) {
            redis.call({"SADD", "bull:q:stalled", claimed.id()});
            EXPECT_TRUE(eventually([&] { return redis.call({"SCARD", "bull:q:stalled"}).number() == 0; }));
            return echo(claimed);
        },
        {.lease = 300ms});

    ASSERT_TRUE(queue.add({}));
    drain(
        [&](Job& claimed) {
            // The job goes to a Node worker, whose own lock then expires too.
            redis.call({"DEL", "bull:q:2:lock"});
            node(
                "work(async () => { process.stdout.write('null\\n'); process.exit(0); }, { stalledInterval: "
                "50 }); await sleep(1e5);");
            redis.call({"DEL", "bull:q:2:lock"});
            EXPECT_TRUE(fails_with(claimed.checkpoint("stale"), ErrorCode::job_lost));
            check(queue.destroy());
            return echo(claimed);
        },
        {.lease = 1h});
}

TEST_P(BullMq, ItsMaintenanceNeitherDestroysOurStateNorLeavesItBehind) {
    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(2, {.opts = {.partition = Partition{"s", "k"}}})));
    drain([&](Job& claimed) -> JobResult {
        check(claimed.append_output("out"));
        check(claimed.commit({.checkpoint = "half", .cursor = "c"}));
        if (claimed.id() == "1") {
            auto before = keys("*");
            // The worker may pop it meanwhile.
            std::erase(before, "bull:q:marker");
            EXPECT_EQ(node("return queue.removeOrphanedJobs();"), "0");
            EXPECT_THAT(keys("*"), ::testing::IsSupersetOf(before));
        }
        return fail(Error::permanent("no"));
    });
    node("await queue.remove('1'); await queue.retryJobs();");
    EXPECT_THAT(keys("bull:q:1*"), ::testing::IsEmpty());
    drain([&](Job& claimed) {
        EXPECT_EQ(std::tie(claimed.last_checkpoint(), claimed.cursor()), std::tuple("half", "c"));
        node("await queue.obliterate({ force: true });");
        EXPECT_TRUE(fails_with(claimed.checkpoint("late"), ErrorCode::job_lost));
        return echo(claimed);
    });
    for (const std::string& key : keys("bull:q:*")) {
        EXPECT_GT(redis.call({"PTTL", key}).number(), 0) << key;
    }
    EXPECT_EQ(client.cursor({"s", "k"})->value, "c");
}

TEST_P(BullMq, AnObliteratedJobIsLostEvenInOneWriteWithANewerJob) {
    const auto session = client.store().open_session({.queues = {"q"}}).value();
    ASSERT_TRUE(queue.add({.opts = {.id = "old"}}));
    const auto old = session->exchange({.slots = 1}).value().claims.at(0).lease;
    node("await queue.obliterate({ force: true });");
    ASSERT_TRUE(queue.add({.opts = {.id = "new"}}));
    const auto newer = session->exchange({.slots = 1}).value().claims.at(0).lease;
    const auto reply =
        session->exchange({.writes = {{newer, detail::Complete{"1"}}, {old, detail::Complete{"1"}}}});
    EXPECT_THAT(reply.value().writes, ElementsAre(detail::WriteStatus::applied, detail::WriteStatus::lost));
}

TEST_P(BullMq, AJobWithBrokenJsonFailsOnceWithItsReason) {
    node("await queue.addBulk([1, 2, 3, 4].map((data) => ({ name: 'job', data, opts: { attempts: 5 } })));");
    redis.call({"HSET", "bull:q:1", "data", "{oops"});
    redis.call({"HSET", "bull:q:2", "opts", "{oops"});
    redis.call({"DEL", "bull:q:3"});
    EXPECT_EQ(drain(echo).completed, 1U);
    EXPECT_THAT(*job("1").error, HasSubstr("the payload is not valid JSON"));
    EXPECT_THAT(*job("2").error, HasSubstr("options are not a JSON object"));
    EXPECT_EQ(job("1").attempts_made + job("2").attempts_made, 2U);
}

TEST_P(BullMq, AnAbsurdCountOfAttemptsIsNotRetriedWithoutEnd) {
    for (const char* count : {"1e300", "-1e300", "nan"}) {
        const std::string id = queue.add({.opts = {.attempts = 3}}).value();
        redis.call({"HSET", "bull:q:" + id, "atm", count});
    }
    EXPECT_EQ(drain([](Job& /*job*/) -> JobResult { return fail(Error::transient("no")); }).failed, 3U);
}

TEST_P(BullMq, BullBoardListsRetriesAndRemovesOurJobs) {
    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(2, {.name = "ours", .data = "[1]"})));
    drain([](Job& /*claimed*/) { return fail(Error::permanent("broke")); });
    EXPECT_EQ(node(R"(
        const adapter = new (require('@bull-board/express').ExpressAdapter)();
        const { BullMQAdapter } = require('@bull-board/api/bullMQAdapter');
        require('@bull-board/api').createBullBoard({ queues: [new BullMQAdapter(queue)], serverAdapter: adapter });
        const server = require('express')().use(adapter.getRouter()).listen(0, '127.0.0.1');
        await until(() => server.address());
        const api = `http://127.0.0.1:${server.address().port}/api/queues`;
        const { queues } = await (await fetch(`${api}?activeQueue=q&status=failed`)).json();
        assert((await fetch(`${api}/q/1/retry`, { method: 'PUT' })).ok);
        assert((await fetch(`${api}/q/2/clean`, { method: 'PUT' })).ok);
        return queues[0].jobs.map((job) => [job.id, job.name, job.data, job.failedReason]);
    )"),
              R"([["2","ours",[1],"broke"],["1","ours",[1],"broke"]])");
    EXPECT_EQ(drain(echo).completed, 1U);
    EXPECT_EQ(queue.status()->total(), 1U);
}

}  // namespace
}  // namespace holdfast::testing
