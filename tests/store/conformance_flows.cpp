#include "store/conformance.hpp"

namespace holdfast::testing {
namespace {

using Outcome = Child::Outcome;

/// The parent "p" in queue "q", with the children "a" and "b" in queue "kids".
Flow family(OnFailure on_failure = OnFailure::block_parent) {
    return {.job = {.opts = {.id = "p"}},
            .children = {{.queue = "kids", .job = {.opts = {.id = "a", .on_failure = on_failure}}},
                         {.queue = "kids", .job = {.opts = {.id = "b"}}}}};
}

auto child_is(const char* id, Outcome outcome, const char* value = "") {
    using ::testing::Field;
    return ::testing::AllOf(Field(&Child::job, Field(&JobRef::id, id)), Field(&Child::outcome, outcome),
                            Field(&Child::value, value));
}

class Flows : public Conformance {
protected:
    void fail_first_child(OnFailure on_failure) const {
        ASSERT_THAT(queue.add_flow(family(on_failure)).value(), ElementsAre("p", "a", "b"));
        kids.run_next(Fail{.reason = "broke"});
    }

    Claimer kids{client, {"kids"}};
};

HOLDFAST_ON_EVERY_BACKEND(Flows);

TEST_P(Flows, ReleaseAParentToTheFrontAfterItsLastChild) {
    add({.id = "earlier"});
    ASSERT_TRUE(queue.add_flow(family()));
    EXPECT_EQ(client.queue("kids").get("a")->parent, (JobRef{"q", "p"}));
    kids.run_next(Complete{.result = "[1]", .keep = {.count = 0}});
    EXPECT_EQ(job("p").state, JobState::waiting_children);
    kids.run_next(Complete{.result = "[2]"});
    EXPECT_THAT(ids(JobState::waiting), ElementsAre("p", "earlier"));
    EXPECT_THAT(queue.children("p").value(), ElementsAre(child_is("a", Outcome::completed, "[1]"),
                                                         child_is("b", Outcome::completed, "[2]")));
}

TEST_P(Flows, SortOutChildrenAndOthersThatCompleteInOneCall) {
    add();
    add({.deduplication = {{.id = "d"}}});
    add();
    const Flow flow{.job = {.opts = {.id = "p"}},
                    .children = {{.job = {.opts = {.id = "a"}}}, {.job = {.opts = {.id = "b"}}}}};
    ASSERT_TRUE(queue.add_flow(flow));
    add({.id = "z"});
    const std::vector<Claim> claims = worker.claim(10);
    ASSERT_EQ(claims.size(), 6U);
    ASSERT_EQ(worker.write(claims[2], Fail{.reason = "early"}), WriteStatus::applied);

    Exchange request;
    request.writes.reserve(claims.size());
    for (const Claim& claim : claims) {
        request.writes.push_back({.lease = claim.lease, .settlement = Complete{.result = "1"}});
    }
    using enum WriteStatus;
    EXPECT_THAT(worker.exchange(request).writes,
                ElementsAre(applied, applied, lost, applied, applied, applied));
    EXPECT_THAT(ids(JobState::completed), ::testing::UnorderedElementsAre("1", "2", "a", "b", "z"));
    EXPECT_THAT(ids(JobState::failed), ElementsAre("3"));
    EXPECT_THAT(ids(JobState::waiting), ElementsAre("p"));
    EXPECT_EQ(queue.status()->count(JobState::active), 0U);
    EXPECT_EQ(add({.id = "again", .deduplication = {{.id = "d"}}}), "again");
}

TEST_P(Flows, ApplyAParentsDelayAfterItsChildren) {
    ASSERT_TRUE(queue.add_flow({.job = {.opts = {.id = "p", .delay = 2min}}, .children = {{}}}));
    backend->advance(5min);
    worker.run_next();
    EXPECT_EQ(job("p").due_at, backend->now() + 2min);
}

TEST_P(Flows, BlockAParentUntilItsFailedChildIsRetried) {
    fail_first_child(OnFailure::block_parent);
    kids.run_next();
    EXPECT_EQ(job("p").state, JobState::waiting_children);
    check(client.queue("kids").retry("a"));
    kids.run_next();
    EXPECT_EQ(job("p").state, JobState::waiting);
}

TEST_P(Flows, FailAParentAndLetBothBeRetried) {
    fail_first_child(OnFailure::fail_parent);
    const Claim doomed = worker.claim_one();
    EXPECT_THAT(doomed.doom.value(), ::testing::MatchesRegex("child .*a.* failed"));
    worker.write(doomed, Fail{.reason = *doomed.doom});
    kids.run_next();

    check(queue.retry("p"));
    EXPECT_EQ(job("p").state, JobState::waiting_children);
    check(client.queue("kids").retry("a"));
    kids.run_next();
    EXPECT_EQ(worker.claim_one().doom, std::nullopt);
}

TEST_P(Flows, ContinueAParentAtOnceButDoNotLetItCompleteEarly) {
    fail_first_child(OnFailure::continue_parent);
    const Claim parent = worker.claim_one();
    EXPECT_THAT(queue.children("p").value(),
                ElementsAre(child_is("a", Outcome::failed, "broke"), child_is("b", Outcome::pending)));
    EXPECT_EQ(worker.write(parent, Complete{.result = "1"}), WriteStatus::children_pending);
    check(client.queue("kids").remove("b"));
    EXPECT_EQ(worker.write(parent, Complete{.result = "1"}), WriteStatus::applied);
}

TEST_P(Flows, IgnoreAFailure) {
    fail_first_child(OnFailure::ignore);
    EXPECT_EQ(job("p").state, JobState::waiting_children);
    kids.run_next();
    EXPECT_EQ(job("p").state, JobState::waiting);
    EXPECT_THAT(queue.children("p")->front(), child_is("a", Outcome::failed, "broke"));
}

TEST_P(Flows, DropAFailedChild) {
    fail_first_child(OnFailure::drop);
    kids.run_next();
    EXPECT_EQ(job("p").state, JobState::waiting);
    EXPECT_THAT(queue.children("p").value(), ElementsAre(child_is("b", Outcome::completed, "null")));
}

TEST_P(Flows, ShowARemovedChildAsFailed) {
    fail_first_child(OnFailure::block_parent);
    EXPECT_EQ(client.queue("kids").clean(JobState::failed).value(), 1U);
    check(client.queue("kids").destroy());
    EXPECT_EQ(job("p").state, JobState::waiting);
    EXPECT_THAT(queue.children("p").value(), ElementsAre(child_is("a", Outcome::failed, "broke"),
                                                         child_is("b", Outcome::failed, "removed")));
}

TEST_P(Flows, KeepAParentUntilItsLastSliceIsInAndFinishAnInterruptedAdd) {
    const auto jobs = flatten_flow(queue, family(), "mark").value();
    ASSERT_TRUE(store.add(std::span(jobs).first(2), {}));
    kids.run_next(Complete{.result = "1", .keep = {.count = 0}});
    EXPECT_EQ(job("p").state, JobState::waiting_children);

    ASSERT_TRUE(queue.add_flow(family()));
    EXPECT_THAT(ids_in(client.queue("kids"), JobState::waiting), ElementsAre("b"));
    kids.run_next(Complete{.result = "1", .keep = {.count = 0}});
    worker.run_next();
    ASSERT_TRUE(queue.add_flow(family()));
    EXPECT_EQ(client.queue("kids").status()->total(), 0U);
}

TEST_P(Flows, FindTheirOwnUnnamedChildrenAndNotThoseOfAnEarlierRoot) {
    const Flow report{.job = {.opts = {.id = "p"}}, .children = {{.queue = "kids"}, {.queue = "kids"}}};
    const auto jobs = flatten_flow(queue, report, "mark").value();
    ASSERT_TRUE(store.add(std::span(jobs).first(2), {}));
    EXPECT_THAT(queue.add_flow(report).value(), ElementsAre("p", "mark.1", "mark.2"));
    kids.run_next();
    kids.run_next();
    worker.run_next(Complete{.result = "1", .keep = {.count = 0}});

    ASSERT_TRUE(queue.add_flow(report));
    EXPECT_EQ(job("p").state, JobState::waiting_children);
    EXPECT_EQ(kids.claim(5).size(), 2U);
}

TEST_P(Flows, PageThroughManyChildren) {
    const auto added = queue.add_flow({.children = std::vector<Flow>(2500)}).value();
    const auto children = queue.children(added.front()).value();
    ASSERT_EQ(children.size(), 2500U);
    EXPECT_EQ(children.front().job.id, added[1]);
    EXPECT_EQ(children.back().job.id, added.back());
}

TEST_P(Flows, TakeChildrenAtRunTime) {
    add({.id = "p", .delay = 1min});
    backend->advance(1min);
    const Claim parent = worker.claim_one();
    const Changes spawn{.checkpoint = "spawned", .follow_ups = {make_job("kids", {}, JobRef{"q", "p"})}};
    EXPECT_EQ(worker.write(parent, Complete{.result = "1"}, spawn), WriteStatus::children_pending);
    EXPECT_EQ(worker.write(parent, AwaitChildren{}, spawn), WriteStatus::applied);
    EXPECT_EQ(job("p").state, JobState::waiting_children);
    kids.run_next();

    const Claim again = worker.claim_one();
    EXPECT_EQ(again.attempts_made, 0U);
    // A child may finish before its parent asks to wait.
    worker.write(again, Continue{}, spawn);
    kids.run_next();
    worker.write(again, AwaitChildren{});
    EXPECT_EQ(job("p").state, JobState::waiting);
}

TEST_P(Flows, AdoptAJobThatExistsUnlessItHasAParent) {
    ASSERT_TRUE(client.queue("kids").add({.opts = {.id = "a"}}));
    kids.run_next(Complete{.result = "[0]"});
    ASSERT_TRUE(client.queue("kids").add({.opts = {.id = "b"}}));
    ASSERT_TRUE(queue.add_flow(family()));
    EXPECT_THAT(queue.children("p").value(),
                ElementsAre(child_is("a", Outcome::completed, "[0]"), child_is("b", Outcome::pending)));

    Flow rival = family();
    rival.job.opts.id = "rival";
    EXPECT_TRUE(fails_with(queue.add_flow(rival), ErrorCode::conflict, "another parent"));
    EXPECT_TRUE(fails_with(queue.get("rival"), ErrorCode::not_found));
    add({.id = "r"});
    const Changes theft{.follow_ups = {make_job("kids", {.opts = {.id = "b"}}, JobRef{"q", "r"})}};
    EXPECT_EQ(worker.write(worker.claim_one(), Continue{}, theft), WriteStatus::child_taken);
    kids.run_next();
    EXPECT_EQ(job("p").state, JobState::waiting);
}

TEST_P(Flows, CancelAndRemoveTheUnfinishedDescendants) {
    const Flow tree{.job = {.opts = {.id = "root"}}, .children = {family()}};
    ASSERT_TRUE(queue.add_flow(tree));
    kids.run_next();
    // As if a cancel had been interrupted after its first commit.
    ASSERT_TRUE(store.operate("q", Operation::cancel, Ids{"root"}, {}));
    check(queue.cancel("root"));
    EXPECT_THAT(ids(JobState::failed), ::testing::UnorderedElementsAre("root", "p"));
    EXPECT_THAT(ids_in(client.queue("kids"), JobState::failed), ElementsAre("b"));
    check(queue.remove("root"));
    EXPECT_EQ(queue.status()->total(), 0U);
}

}  // namespace
}  // namespace holdfast::testing
