// A failure or a crash at each step of the consumer's and the replay's protocols. Only the mock can inject
// them.

#include <csignal>

#include "scene.hpp"
#include "support/process.hpp"

namespace holdfast::kafka {
namespace {

constexpr std::size_t without_end = 10'000;
constexpr auto commit_refusal = RD_KAFKA_RESP_ERR_INVALID_COMMIT_OFFSET_SIZE;

Result<> reject_poison(const Record& record, const std::stop_token& /*stop*/) {
    return record.value == "poison" ? fail(Error::permanent("poison")) : Result<>();
}

void a_failed_hand_off_or_commit_is_repeated_without_the_handler() {
    const Scene scene(Choice::mock);
    scene.send({"good", "poison", "next"});
    scene.kafka.fail_next(Request::fetch, RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION);
    scene.kafka.fail_next(Request::produce, RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, without_end);
    Running consumer = scene.start(reject_poison);
    ASSERT_TRUE(eventually([&] { return consumer.failed_sends() >= 2 && scene.committed() > 0; }));
    EXPECT_EQ(scene.committed(), 1);
    EXPECT_THAT(consumer.calls(), ElementsAre("good1", "poison1"));

    scene.kafka.fail_next(Request::commit, commit_refusal);
    scene.kafka.stop_failing(Request::produce);
    EXPECT_TRUE(eventually([&] { return scene.committed() == 3; }));
    EXPECT_EQ(consumer.metric("failed_commits_total"), 1);
    EXPECT_THAT(consumer.calls(), ElementsAre("good1", "poison1", "next1"));
    EXPECT_THAT(scene.kafka.read(scene.route.dead_letters()), SizeIs(1));
}

void an_outage_is_waited_out_and_a_lost_last_commit_is_reported() {
    Scene scene(Choice::mock);
    scene.cluster.properties["reconnect.backoff.max.ms"] = "100";
    scene.send({"poison", "next"});
    std::atomic<bool> down = false;
    Running consumer = scene.start([&](const Record& record, const std::stop_token& stop) {
        if (record.value == "poison") {
            scene.kafka.set_up(false);
            down = true;
        }
        return reject_poison(record, stop);
    });
    ASSERT_TRUE(
        eventually([&] { return down && consumer.metric("attempts_total", {{"outcome", "dead"}}) == 1; }));
    scene.kafka.set_up(true);
    ASSERT_TRUE(eventually([&] { return scene.committed() == 2; }));
    EXPECT_THAT(scene.kafka.read(scene.route.dead_letters()), SizeIs(1));

    scene.kafka.fail_next(Request::commit, commit_refusal, without_end);
    scene.send({"last"});
    ASSERT_TRUE(consumer.reaches(3));
    EXPECT_TRUE(testing::fails_with(consumer.finish(), ErrorCode::other, "will be handled again"));
}

void a_shutdown_ends_while_the_brokers_are_away() {
    Scene scene(Choice::mock, {.grace = 50ms});
    scene.shorten_sessions();
    scene.send({"good", "poison"});
    Running consumer = scene.start([&](const Record& record, const std::stop_token& stop) {
        scene.kafka.set_up(false);
        return reject_poison(record, stop);
    });
    ASSERT_TRUE(consumer.reaches(2));
    std::ignore =
        consumer.finish();  // It may have lost its partitions by now, and so have nothing to commit.
    scene.kafka.set_up(true);
    EXPECT_EQ(scene.committed(), 0);
}

void a_start_waits_for_the_brokers_and_names_what_is_missing() {
    const Scene scene(Choice::mock);
    scene.kafka.set_topic_error(scene.route.dead_letters(), RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
    scene.kafka.fail_next(Request::metadata, RD_KAFKA_RESP_ERR__TRANSPORT, 3);
    EXPECT_TRUE(testing::fails_with(consume(scene.cluster, scene.options, succeed, {}), ErrorCode::not_found,
                                    scene.route.dead_letters()));
    scene.kafka.set_topic_error(scene.route.topic, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
    EXPECT_TRUE(testing::fails_with(consume(scene.cluster, scene.options, succeed, {}), ErrorCode::other,
                                    "authorization failed"));
}

void an_interrupted_replay_skips_nothing() {
    const Scene scene(Choice::mock);
    const std::vector letters(150, wrap({}, scene.route.dead_letters()));
    ASSERT_TRUE(succeeds(scene.producer.send_all(letters).back()));
    scene.kafka.fail_next(Request::produce, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED, without_end);
    EXPECT_FALSE(scene.letters().replay());
    scene.kafka.stop_failing(Request::produce);
    scene.kafka.fail_next(Request::commit, commit_refusal);
    EXPECT_FALSE(scene.letters().replay());
    EXPECT_EQ(scene.letters().replay().value(), 150);
    EXPECT_THAT(scene.kafka.read(scene.route.replay()), SizeIs(250));
}

struct Crash {
    std::string value;
    /// The request that never succeeds before the kill, if any.
    std::optional<Request> failing{};
    /// Copies in the side topics before the kill, and what the successor is given.
    std::size_t copies = 0;
    std::vector<std::string> repeated{};
};

void a_killed_member_loses_nothing(const Crash& crash) {
    Scene scene(Choice::mock, {.retry_delays = {1h}});
    scene.shorten_sessions();
    scene.send({crash.value});
    if (crash.failing) {
        scene.kafka.fail_next(*crash.failing, RD_KAFKA_RESP_ERR_POLICY_VIOLATION, without_end);
    }
    const std::string side = crash.value == "flaky" ? scene.route.retry(1h) : scene.route.dead_letters();
    testing::Process member(
        {HOLDFAST_BINARY_DIR "/bin/kafka-member", scene.cluster.brokers, scene.route.topic});
    ASSERT_TRUE(eventually([&] { return member.out() == crash.value + "1\n"; }));
    ASSERT_TRUE(eventually([&] { return scene.kafka.read(side).size() == crash.copies; }));
    ASSERT_TRUE(eventually([&] { return scene.committed() == (crash.repeated.empty() ? 1 : 0); }));
    ASSERT_EQ(member.kill().status, 128 + SIGKILL);

    scene.kafka.stop_failing(Request::produce);
    scene.kafka.stop_failing(Request::commit);
    scene.send({"later"});
    Running successor = scene.start(succeed);
    EXPECT_TRUE(eventually([&] { return scene.committed() == 2; }));
    std::vector<std::string> expected = crash.repeated;
    expected.emplace_back("later1");
    EXPECT_EQ(successor.calls(), expected);
    EXPECT_THAT(scene.kafka.read(side), SizeIs(crash.copies));
    EXPECT_EQ(scene.kafka.committed("g", side), 0);
}

}  // namespace

Scenarios fault_scenarios() {
    const auto killed = [](const Crash& crash) { return [=] { a_killed_member_loses_nothing(crash); }; };
    return {
        a_failed_hand_off_or_commit_is_repeated_without_the_handler,
        an_outage_is_waited_out_and_a_lost_last_commit_is_reported,
        a_shutdown_ends_while_the_brokers_are_away,
        a_start_waits_for_the_brokers_and_names_what_is_missing,
        an_interrupted_replay_skips_nothing,
        // In the handler; after it; before a hand-off is acknowledged; after that; and while a retry waits.
        killed({.value = "hang", .repeated = {"hang1"}}),
        killed({.value = "good", .failing = Request::commit, .repeated = {"good1"}}),
        killed({.value = "poison", .failing = Request::produce, .repeated = {"poison1"}}),
        killed({.value = "poison", .failing = Request::commit, .copies = 1, .repeated = {"poison1"}}),
        killed({.value = "flaky", .copies = 1}),
    };
}

}  // namespace holdfast::kafka
