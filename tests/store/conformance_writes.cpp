#include "store/conformance.hpp"

namespace holdfast::testing {
namespace {

Changes every_change() {
    return {.checkpoint = "page 2",
            .cursor = CursorWrite{.partition = {"drives", "acme:1"}, .value = "token"},
            .follow_ups = {make_job("q", {.opts = {.id = "next"}}), make_job("p", {})},
            .progress = "50",
            .data = "[2]",
            .logs = {"one", "two"},
            .output = {std::string("\0\xff", 2), "more"}};
}

TEST_P(Conformance, StoresEveryKindOfChange) {
    add();
    const Claim claimed = worker.claim_one();
    ASSERT_EQ(worker.write(claimed, Complete{.result = "[3]"}, every_change()), WriteStatus::applied);

    const JobRecord done = job("1");
    EXPECT_EQ(done.state, JobState::completed);
    EXPECT_EQ(done.result, "[3]");
    EXPECT_EQ(done.attempts_made, 1U);
    EXPECT_EQ(done.finished_at, backend->now());
    EXPECT_EQ(done.checkpoint, "page 2");
    EXPECT_EQ(done.progress, "50");
    EXPECT_EQ(done.data, "[2]");
    EXPECT_EQ(done.output_pieces, 2U);
    EXPECT_EQ(queue.output("1", 0).value(), std::string("\0\xff", 2));
    EXPECT_THAT(queue.history("1")->logs, ElementsAre("one", "two"));
    EXPECT_EQ(client.cursor({"drives", "acme:1"})->value, "token");
    EXPECT_THAT(ids(JobState::waiting), ElementsAre("next"));
    EXPECT_EQ(client.queue("p").status()->total(), 1U);
}

TEST_P(Conformance, LetsAWorkerThatLostItsJobChangeNothing) {
    add();
    const Claim stale = worker.claim_one();
    const auto expect_fenced = [&](JobState state) {
        for (const Settlement& settlement :
             std::vector<Settlement>{Continue{}, Complete{.result = "1"}, Fail{}, Retry{}, Postpone{},
                                     HandBack{}, AwaitChildren{}}) {
            EXPECT_EQ(worker.write(stale, settlement), WriteStatus::lost);
            EXPECT_EQ(worker.write(stale, settlement, every_change()), WriteStatus::lost);
        }
        EXPECT_FALSE(worker.renew(stale));
        EXPECT_EQ(job("1").state, state);
    };
    crash();
    expect_fenced(JobState::waiting);
    const Claimer other(client);
    const Claim theirs = other.claim_one();
    expect_fenced(JobState::active);
    other.write(theirs, HandBack{});
    // Not even when the same worker has claimed it again.
    const Claim again = worker.claim_one();
    expect_fenced(JobState::active);
    worker.write(again, Complete{.result = "2"});
    expect_fenced(JobState::completed);

    const JobRecord done = job("1");
    EXPECT_EQ(done.result, "2");
    EXPECT_EQ(done.data, "{}");
    EXPECT_FALSE(done.checkpoint || done.progress || done.output_pieces > 0);
    EXPECT_THAT(queue.history("1")->logs, IsEmpty());
    EXPECT_EQ(client.cursor({"drives", "acme:1"})->version, 0U);
    EXPECT_EQ(queue.status()->total() + client.queue("p").status()->total(), 1U);
}

TEST_P(Conformance, GivesACursorWithTheClaimAndRefusesAnOutdatedWriteWhole) {
    const Partition drive{"drives", "acme:1"};
    add({.partition = drive});
    add({.partition = drive});
    const auto rivals = worker.claim(2);
    EXPECT_EQ(rivals[0].cursor, std::nullopt);
    worker.write(rivals[0], Continue{}, Changes{.cursor = CursorWrite{.partition = drive, .value = "ahead"}});

    EXPECT_EQ(worker.write(rivals[1], Complete{.result = "1"}, every_change()), WriteStatus::cursor_moved);
    EXPECT_EQ(job("2").checkpoint, std::nullopt);
    EXPECT_EQ(queue.status()->count(JobState::active), queue.status()->total());

    ASSERT_TRUE(client.queue("p").add({.opts = {.partition = drive}}));
    const Claim next = Claimer(client, {"p"}).claim_one();
    EXPECT_EQ(next.cursor, "ahead");
    EXPECT_EQ(next.cursor_version, 1U);
    EXPECT_EQ(client.cursors("drives")->at(0).partition, drive);

    check(client.reset_cursor(drive));
    EXPECT_THAT(client.cursors("drives").value(), IsEmpty());
    for (const std::uint64_t version : {0U, 1U}) {
        const CursorWrite late{.partition = drive, .value = "late", .read_version = version};
        EXPECT_EQ(worker.write(rivals[0], Continue{}, Changes{.cursor = late}), WriteStatus::cursor_moved);
    }
}

TEST_P(Conformance, CountsOnlyFailuresAsAttempts) {
    add({.id = "a"});
    add({.id = "b"});
    worker.run_next(HandBack{});
    EXPECT_THAT(ids(JobState::waiting), ElementsAre("a", "b"));
    worker.run_next(Retry{.reason = "first"});
    EXPECT_THAT(ids(JobState::waiting), ElementsAre("b", "a"));
    worker.run_next(Postpone{.delay = 1min, .counted = true});
    worker.run_next(Retry{.reason = "second", .delay = 2min});
    EXPECT_THAT(ids(JobState::delayed), ElementsAre("b", "a"));
    EXPECT_EQ(job("a").error, "second");

    backend->advance(2min);
    const auto claims = worker.claim(2);
    EXPECT_EQ(claims[0].attempts_made, 0U);
    EXPECT_EQ(claims[0].postponements, 1U);
    EXPECT_EQ(claims[1].attempts_made, 2U);
    worker.write(claims[1], Complete{.result = "1"});
    EXPECT_EQ(job("a").error, std::nullopt);
    EXPECT_THAT(queue.history("a")->failures, ElementsAre("first", "second"));
}

TEST_P(Conformance, BoundsLogsAndFailures) {
    add();
    for (int round = 0; round < 12; ++round) {
        const std::string text = std::to_string(round);
        worker.write(worker.claim_one(), Retry{.reason = text}, Changes{.logs = {text}, .keep_logs = 2});
    }
    EXPECT_THAT(queue.history("1")->logs, ElementsAre("10", "11"));
    EXPECT_EQ(queue.history("1")->failures.front(), "2");
    const Changes flood{.logs = std::vector<std::string>(limits::log_lines - 1, "x")};
    EXPECT_EQ(worker.write(worker.claim_one(), Continue{}, flood), WriteStatus::too_many_logs);
}

TEST_P(Conformance, StartsEachRunWithNoOutput) {
    add();
    worker.write(worker.claim_one(), HandBack{}, Changes{.output = {"a", "b"}});
    worker.write(worker.claim_one(), Fail{.reason = "no"}, Changes{.output = {"c"}});
    EXPECT_EQ(job("1").output_pieces, 1U);
    EXPECT_EQ(queue.output("1", 0).value(), "c");
    EXPECT_TRUE(fails_with(queue.output("1", 1), ErrorCode::not_found));
}

TEST_P(Conformance, RetainsByCountAndByAge) {
    ASSERT_TRUE(queue.add_bulk(std::vector<JobSpec>(7)));
    worker.run_next(Fail{.reason = "kept"});
    for (int round = 0; round < 3; ++round) {
        backend->advance(1min);
        worker.run_next(Complete{.result = "1", .keep = {.count = 2}});
    }
    EXPECT_THAT(ids(JobState::completed), ElementsAre("3", "4"));
    EXPECT_TRUE(fails_with(queue.get("2"), ErrorCode::not_found));

    worker.run_next(Complete{.result = "[5]", .keep = {.count = 0}});
    EXPECT_THAT(ids(JobState::completed), ElementsAre("3", "4"));
    EXPECT_EQ(queue.wait_for_result("5", 0s).value(), "[5]");

    backend->advance(1min);
    worker.run_next(Complete{.result = "1", .keep = {.age = 90s}});
    EXPECT_THAT(ids(JobState::completed), ElementsAre("4", "6"));
    EXPECT_THAT(ids(JobState::failed), ElementsAre("1"));
    worker.run_next(Fail{.reason = "newer", .keep = {.count = 1}});
    EXPECT_THAT(ids(JobState::failed), ElementsAre("7"));
}

}  // namespace
}  // namespace holdfast::testing
