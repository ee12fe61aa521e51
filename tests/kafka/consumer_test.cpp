#include <set>

#include <holdfast/core/trace.hpp>

#include "core/text.hpp"
#include "scene.hpp"
#include "support/program.hpp"

namespace holdfast::kafka {
namespace {

std::string run_kafka_command(const Scene& scene, std::vector<std::string> words) {
    words.insert(words.begin(), "kafka");
    words.insert(words.end(), {scene.route.topic, scene.route.group, "--kafka", scene.cluster.brokers});
    if (const auto file = environment_variable("HOLDFAST_TEST_KAFKA_CONFIG")) {
        words.insert(words.end(), {"--kafka-config", *file});
    }
    return testing::Program().must(words);
}

void a_failure_goes_through_each_retry_topic_and_is_replayed() {
    const Scene scene(Choice::real_if_named, {.retry_delays = {100ms, 400ms}});
    const Message bad{.topic = scene.route.topic,
                      .key = std::string("\0\xff", 2),
                      .value = "\xfe",
                      .headers = {{"a", "1"}, {"a", std::nullopt}, {"b", ""}, {"correlation-id", "order-7"}}};
    scene.send({"before"});
    ASSERT_TRUE(succeeds(scene.producer.send(bad)));
    scene.send({"after"});
    std::atomic<bool> mended = false;
    std::vector<WallTime> times;
    Running consumer = scene.start([&](const Record& record, const std::stop_token&) -> Result<> {
        if (record.value != bad.value || mended) {
            return {};
        }
        EXPECT_EQ(current_trace().correlation_id, "order-7");
        times.push_back(Clock::system().wall());
        throw std::runtime_error(std::string(100'000, 'x'));
    });
    ASSERT_TRUE(eventually([&] { return !scene.kafka.read(scene.route.dead_letters()).empty(); }));
    ASSERT_TRUE(consumer.shows("attempts_total", 1, {{"outcome", "dead"}}));
    EXPECT_THAT(consumer.calls(),
                ::testing::UnorderedElementsAre("before1", "after1", "\3761", "\3762", "\3763"));
    ASSERT_THAT(times, SizeIs(3));
    EXPECT_GE(times[1] - times[0], 99ms);
    EXPECT_GE(times[2] - times[1], 399ms);

    const Record letter = scene.kafka.read(scene.route.dead_letters()).at(0);
    EXPECT_EQ(letter.key, bad.key);
    EXPECT_EQ(letter.value, bad.value);
    EXPECT_THAT(letter.headers, SizeIs(bad.headers.size() + 8));
    EXPECT_EQ(letter.header("holdfast-failure-error"), std::string(1024, 'x'));
    EXPECT_THAT(
        run_kafka_command(scene, {"dead-letters", "--json"}),
        ::testing::AllOf(HasSubstr(R"("offset":1,"attempts":3)"), HasSubstr(R"("value_base64":"/g==")")));

    mended = true;
    EXPECT_EQ(run_kafka_command(scene, {"replay"}), "replayed 1 dead letter\n");
    ASSERT_TRUE(consumer.reaches(6));
    const Record replayed = consumer.records().back();
    EXPECT_EQ(static_cast<const Message&>(replayed), bad);
    EXPECT_EQ(replayed.position, (Position{.partition = 0, .offset = 1}));
    EXPECT_EQ(replayed.attempt, 1);
    EXPECT_EQ(run_kafka_command(scene, {"replay", "--json"}), "{\"replayed\":0}\n");
    EXPECT_TRUE(succeeds(consumer.finish()));
    EXPECT_EQ(scene.committed(), 3);
    EXPECT_THAT(scene.kafka.read(scene.route.topic), SizeIs(3)) << "other groups must not see the replay";
}

void a_retry_waits_in_a_paused_partition_whose_lag_keeps_growing() {
    const Scene scene(Choice::real_if_named);
    const Labels retries{{"topic", scene.route.retry(1min)}};
    scene.send({"a"});
    Running consumer =
        scene.start([](const Record&, const std::stop_token&) { return fail(Error::transient("no")); });
    ASSERT_TRUE(consumer.shows("paused_partitions", 1));
    scene.send({"b", "c"});
    EXPECT_TRUE(consumer.shows("lag", 3, retries));
    EXPECT_TRUE(consumer.shows("lag", 0, {{"topic", scene.route.topic}}));
    EXPECT_TRUE(succeeds(consumer.finish()));
    EXPECT_THAT(consumer.calls(), ElementsAre("a1", "b1", "c1"));
    EXPECT_EQ(scene.committed(), 3);
    EXPECT_EQ(scene.kafka.committed(scene.route.group, scene.route.retry(1min)), 0);
}

void in_ordered_mode_nothing_overtakes() {
    const Scene scene(Choice::real_if_named, {.retry_delays = {60ms, 60ms}, .ordered = true});
    scene.send({"flaky", "busy", "broken", "unsure", "last"});
    int throttles = 0;
    Running consumer = scene.start([&](const Record& record, const std::stop_token&) -> Result<> {
        if (record.value == "broken" || (record.value == "flaky" && record.attempt == 1)) {
            return fail(Error::transient("no"));
        }
        if (record.value == "busy" && ++throttles == 1) {
            return fail(Error::throttled("later", 60ms));
        }
        return record.value == "unsure" ? fail(Error::unknown_outcome("maybe")) : Result<>();
    });
    ASSERT_TRUE(consumer.reaches(9));
    EXPECT_TRUE(succeeds(consumer.finish()));
    EXPECT_THAT(consumer.calls(), ElementsAre("flaky1", "flaky2", "busy1", "busy1", "broken1", "broken2",
                                              "broken3", "unsure1", "last1"));
    EXPECT_EQ(run_kafka_command(scene, {"discard", "--limit", "1"}), "discarded 1 dead letter\n");
    EXPECT_THAT(run_kafka_command(scene, {"dead-letters"}),
                ::testing::AllOf(HasSubstr("maybe"), ::testing::Not(HasSubstr("broken"))));
}

void backpressure_pauses_and_loses_nothing() {
    std::atomic<bool> overloaded = true;
    std::atomic<bool> blocked = true;
    const Scene scene(Choice::real_if_named,
                      {.max_buffered = 50, .overloaded = [&] { return overloaded.load(); }});
    scene.send(numbers(3000));
    Running consumer = scene.start([&](const Record& record, const std::stop_token&) {
        EXPECT_TRUE(record.value != "1000" || eventually([&] { return !blocked; }));
        return Result<>();
    });
    ASSERT_TRUE(consumer.shows("lag", 3000, {{"topic", scene.route.topic}}));
    EXPECT_EQ(consumer.metric("paused_partitions"), 1);
    EXPECT_THAT(consumer.calls(), IsEmpty());
    overloaded = false;
    ASSERT_TRUE(consumer.reaches(1001));
    EXPECT_TRUE(consumer.shows("paused_partitions", 1));
    blocked = false;
    ASSERT_TRUE(consumer.reaches(3000));
    EXPECT_TRUE(succeeds(consumer.finish()));
    std::vector<std::string> values;
    for (const Record& record : consumer.records()) {
        values.push_back(*record.value);
    }
    EXPECT_EQ(values, numbers(3000));
}

void a_slow_handler_keeps_its_place_and_finishes_in_a_shutdown() {
    Scene scene(Choice::real_if_named, {.grace = 1min});
    scene.shorten_sessions();
    const std::string limit = scene.cluster.properties["session.timeout.ms"];
    scene.cluster.properties["max.poll.interval.ms"] = limit;
    scene.send({"slow", "never"});
    Running consumer = scene.start([&](const Record&, const std::stop_token& stop) {
        std::this_thread::sleep_for(Duration{std::stoi(limit)} + 1200ms);  // librdkafka checks once a second.
        EXPECT_FALSE(stop.stop_requested());
        return Result<>();
    });
    ASSERT_TRUE(consumer.reaches(1));
    EXPECT_TRUE(succeeds(consumer.finish()));
    EXPECT_THAT(consumer.calls(), ElementsAre("slow1"));
    EXPECT_EQ(scene.committed(), 1);
}

void a_handler_that_is_stopped_leaves_its_record() {
    const Scene scene(Choice::real_if_named, {.grace = 50ms});
    scene.send({"done", "stopped"});
    Running consumer = scene.start([&](const Record& record, const std::stop_token& stop) -> Result<> {
        if (record.value == "done") {
            return {};
        }
        EXPECT_TRUE(eventually([&] { return stop.stop_requested(); }));
        return fail(Error::cancelled("told to stop"));
    });
    ASSERT_TRUE(consumer.reaches(2));
    EXPECT_TRUE(succeeds(consumer.finish()));
    EXPECT_EQ(scene.committed(), 1);
    EXPECT_THAT(scene.kafka.read(scene.route.dead_letters()), IsEmpty());
}

void a_rebalance_moves_paused_and_busy_partitions(const std::string& strategy) {
    Scene scene(Choice::real_if_named, {.retry_delays = {}, .max_buffered = 5, .grace = 50ms}, 4);
    scene.shorten_sessions();
    scene.cluster.properties["partition.assignment.strategy"] = strategy;
    scene.send(numbers(200));
    std::atomic<bool> blocked = true;
    Mutex mutex;
    std::set<std::string> done;
    const auto note = [&](const Record& record, const std::stop_token&) {
        const Lock lock(mutex);
        done.insert(*record.value);
        return Result<>();
    };
    Running first = scene.start([&](const Record& record, const std::stop_token& stop) -> Result<> {
        EXPECT_TRUE(eventually([&] { return !blocked || stop.stop_requested(); }));
        return stop.stop_requested() ? fail(Error::cancelled("revoked")) : note(record, stop);
    });
    ASSERT_TRUE(first.shows("paused_partitions", 4));
    Running second = scene.start(note);
    ASSERT_TRUE(second.reaches(1));
    blocked = false;
    EXPECT_TRUE(eventually([&] { return scene.committed() == 200; }));
    const Lock lock(mutex);
    EXPECT_THAT(done, SizeIs(200));
    EXPECT_THAT(scene.kafka.read(scene.route.dead_letters()), IsEmpty());
}

TEST(KafkaConsumer, LosesNothingThroughRetriesRebalancesAndCrashes) {
    together({a_failure_goes_through_each_retry_topic_and_is_replayed,
              a_retry_waits_in_a_paused_partition_whose_lag_keeps_growing, in_ordered_mode_nothing_overtakes,
              backpressure_pauses_and_loses_nothing,
              a_slow_handler_keeps_its_place_and_finishes_in_a_shutdown,
              a_handler_that_is_stopped_leaves_its_record,
              [] { a_rebalance_moves_paused_and_busy_partitions("range"); },
              [] { a_rebalance_moves_paused_and_busy_partitions("cooperative-sticky"); },
              [] { together(fault_scenarios()); }});
}

}  // namespace
}  // namespace holdfast::kafka
