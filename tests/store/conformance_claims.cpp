#include <future>

#include "store/conformance.hpp"

namespace holdfast::testing {
namespace {

TEST_P(Conformance, RunsPlainJobsFirstAndThenByPriority) {
    add({.id = "low", .priority = limits::priority});
    add({.id = "high", .priority = 1});
    add({.id = "high-too", .priority = 1, .lifo = true});
    add({.id = "first"});
    add({.id = "second"});
    add({.id = "pushy", .lifo = true});
    const Ids order{"pushy", "first", "second", "high", "high-too", "low"};
    EXPECT_EQ(ids(JobState::waiting), order);
    EXPECT_EQ(worker.claim_ids(10), order);
}

TEST_P(Conformance, HoldsADelayedJobUntilItIsDue) {
    add({.id = "later", .delay = 3min});
    add({.id = "ranked", .delay = 2min, .priority = 1});
    add({.id = "sooner", .delay = 2min});
    EXPECT_EQ(job("later").due_at, backend->now() + 3min);
    backend->advance(1min);
    const ExchangeReply early = worker.exchange({.slots = 5});
    EXPECT_THAT(early.claims, IsEmpty());
    EXPECT_EQ(early.next_due, 1min);

    add({.id = "plain"});
    backend->advance(2min);
    EXPECT_THAT(worker.claim_ids(5), ElementsAre("plain", "sooner", "later", "ranked"));
}

TEST_P(Conformance, ClaimsOnlyForSlotsThatAreFree) {
    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(10)));
    const auto held = worker.claim(3);
    EXPECT_THAT(worker.exchange({.slots = 3, .held = 3}).claims, IsEmpty());

    const CursorWrite stale{.partition = {"s", "k"}, .value = "v", .read_version = 9};
    const ExchangeReply reply = worker.exchange(
        {.writes = {{.lease = held[0].lease, .settlement = Complete{.result = "1"}},
                    {.lease = held[1].lease, .changes = Changes{.checkpoint = "still running"}},
                    {.lease = held[2].lease,
                     .settlement = Complete{.result = "1"},
                     .changes = Changes{.cursor = stale}}},
         .slots = 3,
         .held = 3});
    EXPECT_THAT(reply.writes,
                ElementsAre(WriteStatus::applied, WriteStatus::applied, WriteStatus::cursor_moved));
    EXPECT_EQ(reply.claims.size(), 1U);
    EXPECT_EQ(queue.status()->count(JobState::active), 3U);
}

TEST_P(Conformance, BoundsOneCallAndSaysThatThereIsMore) {
    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(1200)));
    const ExchangeReply reply = worker.exchange({.slots = 5000});
    EXPECT_LE(reply.claims.size(), 1000U);
    EXPECT_TRUE(reply.more);
}

TEST_P(Conformance, ClaimsFromSeveralQueuesInTurn) {
    add();
    ASSERT_TRUE(client.queue("p").add({}));
    const auto claims =
        Claimer(client, {"q", "missing", "p"}).exchange({.slots = 5, .first_queue = 1}).claims;
    ASSERT_EQ(claims.size(), 2U);
    EXPECT_EQ(claims[0].lease.queue, 2U);
    EXPECT_EQ(claims[1].lease.queue, 0U);
}

TEST_P(Conformance, ClaimsNothingWhilePaused) {
    add();
    check(queue.pause());
    add();
    EXPECT_THAT(worker.claim(5), IsEmpty());
    EXPECT_TRUE(queue.status()->paused);
    EXPECT_EQ(queue.status()->count(JobState::waiting), 2U);
    check(queue.resume());
    EXPECT_THAT(worker.claim_ids(5), ElementsAre("1", "2"));
}

TEST_P(Conformance, LimitsConcurrencyAcrossWorkers) {
    check(queue.set_concurrency(2));
    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(5)));
    const Claimer other(client);
    const Claim first = worker.claim_one();
    EXPECT_EQ(other.claim(5).size(), 1U);
    EXPECT_THAT(other.claim(5), IsEmpty());
    worker.write(first, Complete{.result = "1"});
    EXPECT_EQ(other.claim(5).size(), 1U);
    check(queue.set_concurrency(0));
    EXPECT_EQ(other.claim(5).size(), 2U);
}

TEST_P(Conformance, LimitsTheRateAcrossWorkers) {
    check(queue.set_rate({.max = 3, .window = 2min}));
    EXPECT_EQ(queue.status()->rate, (QueueRate{.max = 3, .window = 2min}));
    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(10)));
    EXPECT_EQ(worker.claim(2).size(), 2U);
    backend->advance(1min);
    const ExchangeReply reply = Claimer(client).exchange({.slots = 5});
    EXPECT_EQ(reply.claims.size(), 1U);
    EXPECT_GT(reply.next_due, 30s);
    EXPECT_LE(reply.next_due, 1min);
    backend->advance(1min);
    EXPECT_EQ(worker.claim(5).size(), 3U);
}

TEST_P(Conformance, ReclaimsOnlyAnExpiredLeaseAndOnlyWhenAsked) {
    add();
    add();
    const Claim claimed = worker.claim_one();
    const Claimer other(client);
    backend->advance(test_lease - 1min);
    ASSERT_TRUE(worker.renew(claimed));
    backend->advance(test_lease - 1min);
    backend->step_clock(24h);
    other.reclaim();
    backend->advance(1min);
    other.exchange({.reclaim = Exchange::Reclaim::dead});

    EXPECT_EQ(job("1").state, JobState::active);

    other.reclaim();
    EXPECT_THAT(ids(JobState::waiting), ElementsAre("1", "2"));
    EXPECT_EQ(job("1").crashes, 1U);
    EXPECT_EQ(job("1").attempts_made, 0U);
    EXPECT_FALSE(worker.renew(claimed));
}

TEST_P(Conformance, ReclaimsNothingForARequestThatWasItselfHeldUp) {
    add();
    ASSERT_EQ(worker.claim(1).size(), 1U);
    const Claimer other(client);
    const Exchange request{.reclaim = Exchange::Reclaim::expired, .contact_within = test_lease / 2};
    other.exchange(request);
    backend->advance(test_lease);
    other.exchange(request);
    EXPECT_EQ(job("1").state, JobState::active);
    other.exchange(request);
    EXPECT_EQ(job("1").state, JobState::waiting);
}

TEST_P(Conformance, LetsASessionReclaimAJobThatItNoLongerRenews) {
    add();
    ASSERT_EQ(worker.claim(1).size(), 1U);
    backend->advance(test_lease);
    worker.reclaim();
    EXPECT_EQ(job("1").state, JobState::waiting);
}

TEST_P(Conformance, KeepsLeasesAliveOutsideAnExchange) {
    add();
    const Claim claimed = worker.claim_one();
    backend->advance(test_lease - 1min);
    worker.session->keep_alive({&claimed.lease, 1});
    backend->advance(test_lease - 1min);
    Claimer(client).reclaim();
    EXPECT_EQ(job("1").state, JobState::active);
}

TEST_P(Conformance, LetsAnOwnerRetakeAnExpiredLeaseThatNobodyTook) {
    add();
    add();
    const auto claimed = worker.claim(2);
    backend->advance(3 * test_lease);
    EXPECT_EQ(worker.write(claimed[0], Complete{.result = "1"}), WriteStatus::applied);
    EXPECT_TRUE(worker.renew(claimed[1]));
    Claimer(client).reclaim();
    EXPECT_EQ(job("2").state, JobState::active);
}

TEST_P(Conformance, RunsAJobAloneForItsLastCrashAndOnlyThenFailsIt) {
    add({.id = "a"});
    add({.id = "b"});
    for (int round = 0; round < 2; ++round) {
        ASSERT_EQ(worker.claim(2).size(), 2U);
        crash();
    }
    add({.id = "c"});
    const ExchangeReply busy = worker.exchange({.slots = 5, .held = 1});
    EXPECT_THAT(busy.claims, IsEmpty());
    EXPECT_EQ(busy.wants_idle_worker, 0U);

    const auto alone = worker.claim(5);
    ASSERT_EQ(alone.size(), 1U);
    EXPECT_TRUE(alone[0].alone);
    crash();
    EXPECT_THAT(ids(JobState::failed), ElementsAre(alone[0].lease.id));
    EXPECT_EQ(job(alone[0].lease.id).error, crashed_reason);
    worker.run_next();
    EXPECT_FALSE(worker.claim_one().alone);

    check(queue.retry(alone[0].lease.id));
    EXPECT_FALSE(worker.claim_one().alone);
}

TEST_P(Conformance, ResetsTheCrashBudgetOnlyForANewCheckpoint) {
    add();
    for (const auto& [checkpoint, crashes] : {std::pair{"a", 1U}, {"a", 2U}, {"b", 1U}}) {
        worker.write(worker.claim_one(), Continue{}, Changes{.checkpoint = checkpoint});
        crash();
        EXPECT_EQ(job("1").crashes, crashes);
    }
    EXPECT_EQ(worker.claim_one().checkpoint, "b");
}

TEST_P(Conformance, WakesAWorkerForNewWorkAndForAStop) {
    std::stop_source stop;
    const auto wait = [&] {
        return std::async(std::launch::async, [&] { worker.session->wait_for_work(stop.get_token()); });
    };
    auto waiting = wait();
    EXPECT_EQ(waiting.wait_for(50ms), std::future_status::timeout);
    ASSERT_TRUE(backend->open().queue("q").add({}));
    EXPECT_EQ(waiting.wait_for(3s), std::future_status::ready);
    stop.request_stop();
    EXPECT_EQ(wait().wait_for(3s), std::future_status::ready);
}

}  // namespace
}  // namespace holdfast::testing
