#include <holdfast/core/trace.hpp>
#include <holdfast/kafka/sink.hpp>

#include "scene.hpp"

namespace holdfast::kafka {
namespace {

/// The kind of each failure, or "ok".
template <class T>
std::vector<std::string_view> kinds(const std::vector<Result<T>>& results) {
    std::vector<std::string_view> names;
    names.reserve(results.size());
    for (const Result<T>& result : results) {
        names.push_back(result ? "ok" : to_string(result.error().kind));
    }
    return names;
}

void messages_arrive_as_they_were_sent() {
    const Scene scene(Choice::real_if_named);
    const std::string& topic = scene.route.topic;
    const std::vector<Message> messages{{.topic = topic, .key = "k", .headers = {{"null"}, {"empty", ""}}},
                                        {.topic = "no such/name"},
                                        {.topic = topic, .key = "", .value = ""}};
    const auto results = scene.producer.send_all(messages);
    ASSERT_THAT(kinds(results), ElementsAre("ok", "permanent", "ok"));
    EXPECT_EQ(results[2]->offset, 1);
    const Trace trace{.correlation_id = "order-7"};
    const TraceScope scope(trace);
    scene.send({"traced"});
    const std::vector<Record> stored = scene.kafka.read(topic);
    ASSERT_THAT(stored, SizeIs(3));
    EXPECT_EQ(static_cast<const Message&>(stored[0]), messages[0]);
    EXPECT_EQ(static_cast<const Message&>(stored[1]), messages[2]);
    EXPECT_EQ(stored[2].header("correlation-id"), "order-7");
}

void refusals_are_classified_and_a_fatal_one_is_outlived() {
    const Scene scene(Choice::mock);
    const Message message{.topic = scene.route.topic};
    const auto after = [&](rd_kafka_resp_err_t error) {
        scene.kafka.fail_next(Request::produce, error);
        return scene.producer.send(message);
    };
    EXPECT_TRUE(succeeds(after(RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS)));
    EXPECT_TRUE(testing::is_invalid(after(RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE), "too large"));
    EXPECT_FALSE(after(RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED));
    EXPECT_TRUE(succeeds(scene.producer.send(message)));
    EXPECT_EQ(after(RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED).error().kind, ErrorKind::permanent);
    EXPECT_THAT(scene.kafka.read(message.topic), SizeIs(2));
}

void a_lost_reply_is_an_unknown_outcome() {
    Scene scene(Choice::mock);
    scene.cluster.timeout = 1s;
    const Producer producer = Producer::open(scene.cluster).value();
    ASSERT_TRUE(eventually([&] { return producer.send({.topic = scene.route.topic}).has_value(); }));
    scene.kafka.delay_replies(1min);
    EXPECT_EQ(producer.send({.topic = scene.route.topic}).error().kind, ErrorKind::unknown_outcome);
}

void what_never_left_is_transient_or_refused() {
    Scene scene(Choice::mock);
    scene.kafka.set_up(false);
    scene.cluster.timeout = 200ms;
    scene.cluster.properties["queue.buffering.max.messages"] = "1";
    const auto results = Producer::open(scene.cluster)->send_all(std::vector(2, Message{.topic = "t"}));
    EXPECT_THAT(kinds(results), ElementsAre("transient", "refused"));
}

postgres::StoredEvent stored_event(const Scene& scene, std::string key, std::string payload) {
    postgres::StoredEvent event;
    event.topic = scene.route.topic;
    event.key = std::move(key);
    event.id = "id-" + payload;
    event.payload = std::move(payload);
    event.tenant = "acme";
    return event;
}

void the_sink_holds_back_a_key_behind_its_failure() {
    Scene scene(Choice::real_if_named);
    scene.cluster.properties["message.max.bytes"] = "2000";
    const std::vector events{stored_event(scene, "a", "1"), stored_event(scene, "a", std::string(5000, '2')),
                             stored_event(scene, "a", "3"), stored_event(scene, "", "4")};
    const auto deliveries = outbox_sink(scene.cluster).value()->deliver({.events = events}).value();
    EXPECT_THAT(kinds(deliveries), ElementsAre("ok", "permanent", "cancelled", "ok"));
    const std::vector<Record> stored = scene.kafka.read(scene.route.topic);
    ASSERT_THAT(stored, SizeIs(2));
    EXPECT_THAT(stored[0].headers, ElementsAre(Header{"event-id", "id-1"}, Header{"event-name", "event"},
                                               Header{"tenant", "acme"}));
    EXPECT_EQ(stored[0].key, "a");
    EXPECT_EQ(stored[1].key, std::nullopt);
    EXPECT_EQ(stored[1].value, "4");
}

void the_sink_blames_no_event_for_an_outage() {
    Scene scene(Choice::mock);
    const std::vector events{stored_event(scene, "a", "1"), stored_event(scene, "a", "2")};
    scene.cluster.properties["topic.metadata.propagation.max.ms"] = "0";
    scene.kafka.set_topic_error(scene.route.topic, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
    const auto sink = outbox_sink(scene.cluster).value();
    EXPECT_THAT(kinds(sink->deliver({.events = events}).value()), ElementsAre("transient", "cancelled"));
    scene.kafka.set_up(false);
    EXPECT_FALSE(
        outbox_sink(scene.cluster).value()->deliver({.events = events, .deadline = Deadline::after(300ms)}));
}

TEST(KafkaProducer, ReportsEachOutcome) {
    together({messages_arrive_as_they_were_sent, refusals_are_classified_and_a_fatal_one_is_outlived,
              a_lost_reply_is_an_unknown_outcome, what_never_left_is_transient_or_refused,
              the_sink_holds_back_a_key_behind_its_failure, the_sink_blames_no_event_for_an_outage});
}

}  // namespace
}  // namespace holdfast::kafka
