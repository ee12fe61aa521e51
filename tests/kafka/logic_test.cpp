#include "kafka/handling.hpp"
#include "scene.hpp"

namespace holdfast::kafka {
namespace {

TEST(KafkaVerdict, FollowsTheErrorsKindWithinBounds) {
    using enum Verdict::Kind;
    const auto verdict = [](const Error& error, std::uint32_t attempt, const ConsumerOptions& options = {}) {
        Delivery delivery;
        delivery.record.attempt = attempt;
        return judge(options, delivery, error, 0);
    };
    EXPECT_EQ(verdict(Error::transient(""), 1), (Verdict{retried, 1min}));
    EXPECT_EQ(verdict(Error::transient(""), 2), (Verdict{retried, 10min}));
    EXPECT_EQ(verdict(Error::transient(""), 3), (Verdict{retried, 1h}));
    EXPECT_EQ(verdict(Error::transient(""), 4).kind, dead);
    EXPECT_EQ(verdict(Error::rejected(""), 1).kind, dead);
    EXPECT_EQ(verdict(Error::unknown_outcome(""), 1).kind, dead);
    EXPECT_EQ(verdict(Error::unknown_outcome(""), 1, {.idempotent = true}).kind, retried);
    EXPECT_EQ(verdict(Error::refused("", 3s), 4), (Verdict{postponed, 3s}));
    EXPECT_EQ(verdict(Error::throttled(""), 1, {.max_postponements = 0}).kind, dead);
}

TEST(KafkaSubscription, WaitsOutTheRestOfADelayAndTrustsOnlyItsSideTopics) {
    const ConsumerOptions options{.group = "g", .topics = {"t"}};
    EXPECT_THAT(side_topics(options),
                ElementsAre("t.g.dlt", "t.g.replay", "t.g.retry.10m", "t.g.retry.1h", "t.g.retry.1m"));
    const ManualClock clock;
    const auto received = [&](Duration ago, const std::string& topic) {
        const Record record{wrap({.failed_at = clock.wall() - ago}, topic)};
        return Subscription(options).receive(record, clock);
    };
    EXPECT_EQ(received(4min, "t.g.retry.10m").due, clock.steady() + 6min);
    EXPECT_EQ(received(4min, "t.g.retry.1m").due, clock.steady());
    EXPECT_EQ(received(-24h, "t.g.retry.1m").due, clock.steady() + 1min);
    EXPECT_EQ(received(0s, "t.g.retry.1m").record.attempt, 2);
    EXPECT_EQ(received(0s, "t").record.attempt, 1);
}

TEST(KafkaLanes, AHandlerThatOutlivesItsAssignmentChangesNothing) {
    const TopicPartition partition{.topic = "t"};
    const Offsets one{{partition, 0}};
    Lanes lanes(10);
    lanes.assign(one);
    ASSERT_TRUE(lanes.push(partition, {.offset = 7}, 0ms));
    Lanes::Turn stale = lanes.take().value();
    lanes.drain(one, 0ms);
    EXPECT_TRUE(stale.stop.stop_requested());
    std::ignore = lanes.remove(one);

    lanes.assign(one);
    ASSERT_TRUE(lanes.push(partition, {.offset = 5}, 0ms));
    lanes.give_back(std::move(stale), true);
    EXPECT_THAT(lanes.uncommitted(), IsEmpty());
    lanes.give_back(lanes.take().value(), true);
    EXPECT_EQ(lanes.uncommitted(), (Offsets{{partition, 6}}));
}

}  // namespace
}  // namespace holdfast::kafka
