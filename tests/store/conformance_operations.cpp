#include "jobs/turns.hpp"
#include "store/conformance.hpp"

namespace holdfast::testing {
namespace {

TEST_P(Conformance, CancelsAJobThatIsNotRunningAtOnce) {
    add();
    add({.delay = 1min});
    add({.priority = 1});
    for (const char* id : {"1", "2", "3"}) {
        check(queue.cancel(id));
        EXPECT_EQ(job(id).error, "cancelled");
    }
    EXPECT_EQ(queue.status()->count(JobState::failed), queue.status()->total());
    EXPECT_TRUE(fails_with(queue.cancel("1"), ErrorCode::conflict, "already finished"));
    EXPECT_TRUE(fails_with(queue.cancel("9"), ErrorCode::not_found));
}

TEST_P(Conformance, TellsTheOwnerOfACancelledJobAndNeverRunsItAgain) {
    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(3)));
    const auto claims = worker.claim(3);
    check(queue.cancel("1"));
    const auto doomed = worker.exchange({.reclaim = Exchange::Reclaim::dead}).doomed;
    ASSERT_EQ(doomed.size(), 1U);
    EXPECT_EQ(doomed[0].id, "1");
    EXPECT_EQ(doomed[0].token, claims[0].lease.token);

    check(queue.cancel("2"));
    check(queue.cancel("3"));
    worker.write(claims[0], Retry{.reason = "stopped"});
    worker.write(claims[1], Complete{.result = "1"});
    crash();
    EXPECT_EQ(job("1").error, "cancelled");
    EXPECT_EQ(job("3").error, "cancelled");
    EXPECT_THAT(ids(JobState::failed), ElementsAre("1", "3"));
    EXPECT_THAT(ids(JobState::completed), ElementsAre("2"));
    check(queue.retry("1"));
    EXPECT_EQ(worker.claim_one().doom, std::nullopt);
}

TEST_P(Conformance, RetriesADeadLetterWithItsCheckpoint) {
    add();
    EXPECT_TRUE(fails_with(queue.retry("1"), ErrorCode::conflict, "has not failed"));
    worker.write(worker.claim_one(), Fail{.reason = "broke"}, Changes{.checkpoint = "half"});
    check(queue.retry("1"));
    EXPECT_FALSE(job("1").error || job("1").finished_at);
    const Claim again = worker.claim_one();
    EXPECT_EQ(again.checkpoint, "half");
    EXPECT_EQ(again.attempts_made, 1U);
    EXPECT_EQ(again.earlier_attempts, 1U);
}

TEST_P(Conformance, RetriesAndCleansInBulk) {
    const Ids added = queue.add_bulk(std::vector<JobSpec>(2100)).value();
    for (std::size_t first = 0; first < added.size(); first += 700) {
        ASSERT_TRUE(store.operate("q", Operation::cancel, std::span(added).subspan(first, 700), {}));
    }
    EXPECT_EQ(queue.retry_all().value(), 2100U);
    backend->advance(2min);
    add({.id = "young", .lifo = true});
    add({.id = "younger", .priority = 1});
    EXPECT_EQ(queue.clean(JobState::waiting, 1min).value(), 2100U);
    EXPECT_THAT(ids(JobState::waiting), ElementsAre("young", "younger"));

    worker.run_next();
    backend->advance(2min);
    worker.run_next();
    EXPECT_EQ(queue.clean(JobState::completed, 1min).value(), 1U);
    EXPECT_THAT(ids(JobState::completed), ElementsAre("younger"));
}

TEST_P(Conformance, CleansFinishedJobsInStepsAndSparesTheirNeighbours) {
    std::vector<JobSpec> jobs(6000);
    jobs[7].opts.tenant = "acme";
    Ids added = queue.add_bulk(jobs).value();
    added.erase(added.begin() + 100);
    for (std::span left(added); !left.empty();
         left = left.subspan(std::min<std::size_t>(left.size(), 1000))) {
        ASSERT_TRUE(
            store.operate("q", Operation::cancel, left.first(std::min<std::size_t>(left.size(), 1000)), {}));
    }
    EXPECT_EQ(store.remove_finished("q", JobState::failed, WallTime::max(), 3).value(), 3U);
    EXPECT_EQ(queue.clean(JobState::failed).value(), 5996U);
    EXPECT_EQ(queue.status().value().total(), 1U);
    EXPECT_THAT(ids(JobState::waiting), ElementsAre("101"));
    EXPECT_THAT(queue.list({.state = JobState::failed, .tenant = "acme"}).value(), IsEmpty());
    const Ids some{"100", "101", "6000"};
    EXPECT_THAT(store.creation_times("q", some).value(),
                ElementsAre(std::nullopt, queue.get("101").value().created_at, std::nullopt));
}

TEST_P(Conformance, CleaningTakesAJobsHistoryAndFreesItsDeduplicationId) {
    const JobOptions held{.deduplication = Deduplication{.id = "d", .ttl = 1h}};
    const std::string first = add(held);
    worker.run_next();
    add({.id = "a"});
    const Claim claimed = worker.claim_one();
    worker.write(claimed, Complete{.result = "1"}, Changes{.logs = {"line"}});
    ASSERT_THAT(queue.history("a").value().logs, ElementsAre("line"));
    EXPECT_EQ(queue.clean(JobState::completed).value(), 2U);
    add({.id = "a"});
    EXPECT_THAT(queue.history("a").value().logs, IsEmpty());
    EXPECT_NE(add(held), first);
}

TEST_P(Conformance, RemovesAJobWithAllThatBelongsToIt) {
    add({.id = "a"});
    const Claim claimed = worker.claim_one();
    EXPECT_TRUE(fails_with(queue.remove("a"), ErrorCode::conflict, "is running"));
    worker.write(claimed, Fail{.reason = "x"}, Changes{.checkpoint = "c", .logs = {"l"}, .output = {"o"}});
    check(queue.remove("a"));
    add({.id = "a"});
    EXPECT_FALSE(job("a").checkpoint || job("a").error || queue.output("a", 0));
    EXPECT_THAT(queue.history("a")->logs, IsEmpty());
}

TEST_P(Conformance, ListsInPagesInBothDirections) {
    Ids waiting;
    Ids delayed;
    for (std::uint32_t index = 0; index < 7; ++index) {
        waiting.push_back(add({.priority = index / 3}));
        delayed.push_back(add({.delay = 1min}));
    }
    for (const bool reverse : {false, true}) {
        for (const auto& [state, expected] :
             {std::pair{JobState::waiting, waiting}, {JobState::delayed, delayed}}) {
            Ids seen;
            check(
                queue.for_each({.state = state, .limit = 2, .reverse = reverse}, [&](const JobRecord& found) {
                    seen.insert(reverse ? seen.begin() : seen.end(), found.id);
                    return true;
                }));
            EXPECT_EQ(seen, expected);
        }
    }
    EXPECT_TRUE(is_invalid(queue.list({.after = "nonsense"}), "position"));
}

TEST_P(Conformance, DestroysAQueueUnderItsWorkers) {
    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(6000)));
    add({.deduplication = Deduplication{.id = "d"}});
    ASSERT_TRUE(queue.set_schedule("s", {.every = 1min}, {}));
    const Claim claimed = worker.claim_one();
    check(queue.destroy());
    EXPECT_THAT(client.queues().value(), IsEmpty());
    EXPECT_THAT(queue.schedules().value(), IsEmpty());

    EXPECT_EQ(add({.deduplication = Deduplication{.id = "d"}}), "1");
    EXPECT_EQ(worker.claim_ids(5), Ids{"1"});
    EXPECT_EQ(worker.write(claimed, Complete{.result = "1"}), WriteStatus::lost);
}

TEST_P(Conformance, KeepsOneTurnOfAScheduleAhead) {
    const WallTime start = backend->now();
    ASSERT_TRUE(queue.set_schedule("s", {.every = 10min, .limit = 3},
                                   {.name = "tick", .data = "[1]", .opts = {.attempts = 2}}));
    const auto take_turn = [&] {
        const Claim turn = worker.claim_one();
        EXPECT_EQ(turn.data, "[1]");
        // A worker that crashes and one that takes over both do this.
        check(advance_schedule(store, {"q", turn.lease.id}, turn.schedule.value()));
        check(advance_schedule(store, {"q", turn.lease.id}, turn.schedule.value()));
        worker.write(turn, Complete{.result = "1"});
    };
    take_turn();
    EXPECT_THAT(ids(JobState::delayed), ElementsAre(turn_id("s", start + 10min)));
    EXPECT_EQ(queue.status()->scheduled, 1U);
    EXPECT_EQ(queue.schedules()->at(0).job,
              (JobSpec{.name = "tick", .data = "[1]", .opts = {.attempts = 2}}));

    backend->advance(35min);
    take_turn();
    EXPECT_EQ(queue.schedules()->at(0).next_due, start + 40min);
    backend->advance(5min);
    take_turn();
    EXPECT_THAT(queue.schedules().value(), IsEmpty());
    EXPECT_EQ(queue.status()->total(), 3U);
}

TEST_P(Conformance, ReplacesAndRemovesASchedule) {
    const ScheduleRule rule{.cron = "0 9 * * *", .time_zone = "Asia/Tokyo", .end = backend->now() + 999h};
    const WallTime due = queue.set_schedule("s", rule, {.data = "1"})->next_due;
    EXPECT_EQ(queue.schedules()->at(0).rule, rule);
    backend->advance(48h);
    EXPECT_EQ(queue.set_schedule("s", rule, {.data = "2"})->next_due, due);
    EXPECT_EQ(job(turn_id("s", due)).data, "2");
    EXPECT_TRUE(fails_with(queue.remove(turn_id("s", due)), ErrorCode::conflict, "next turn"));
    EXPECT_TRUE(fails_with(queue.cancel(turn_id("s", due)), ErrorCode::conflict, "next turn"));

    EXPECT_NE(queue.set_schedule("s", {.cron = "@monthly"}, {})->next_due, due);
    EXPECT_EQ(queue.clean(JobState::delayed).value(), 0U);
    EXPECT_EQ(queue.status()->total(), 1U);
    check(queue.remove_schedule("s"));
    EXPECT_EQ(queue.status()->total(), 0U);
    EXPECT_TRUE(fails_with(queue.remove_schedule("s"), ErrorCode::not_found));
}

}  // namespace
}  // namespace holdfast::testing
