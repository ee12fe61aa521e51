#include "support/kafka_cluster.hpp"

#include <holdfast/core/deadline.hpp>

#include "core/text.hpp"
#include "kafka/queries.hpp"

namespace holdfast::testing {
namespace {

constexpr int mock_brokers = 3;
constexpr Duration kafka_patience = std::chrono::seconds{30};

std::unique_ptr<kafka::Handle> open_reader(const kafka::Cluster& cluster, const std::string& group) {
    kafka::Properties settings = kafka::consumer_settings(cluster, group).value();
    settings["enable.partition.eof"] = "true";
    settings["fetch.wait.max.ms"] = "5";
    return kafka::Handle::open(RD_KAFKA_CONSUMER, settings, {}).value();
}

void create_real_topic(const kafka::Handle& admin, const std::string& topic, int partitions) {
    const kafka::Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> wanted(
        rd_kafka_NewTopic_new(topic.c_str(), partitions, -1, nullptr, 0));
    const kafka::Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> replies(rd_kafka_queue_new(admin.get()));
    rd_kafka_NewTopic_t* list = wanted.get();
    rd_kafka_CreateTopics(admin.get(), &list, 1, nullptr, replies.get());
    const kafka::Owned<rd_kafka_event_t, rd_kafka_event_destroy> reply(
        rd_kafka_queue_poll(replies.get(), -1));
    check(kafka::to_result(rd_kafka_event_error(reply.get())));
    std::size_t count = 0;
    const auto* results =
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply.get()), &count);
    check(kafka::to_result(rd_kafka_topic_result_error(results[0])));
}

}  // namespace

KafkaCluster::KafkaCluster(Choice choice) {
    if (const auto real = environment_variable("HOLDFAST_TEST_KAFKA");
        real && choice == Choice::real_if_named) {
        cluster_.brokers = *real;
        if (const auto file = environment_variable("HOLDFAST_TEST_KAFKA_CONFIG")) {
            cluster_.properties = kafka::read_properties(*file).value();
        }
        admin_ =
            kafka::Handle::open(RD_KAFKA_PRODUCER, kafka::producer_settings(cluster_).value(), {}).value();
        return;
    }
    const kafka::Properties settings{{"test.mock.num.brokers", std::to_string(mock_brokers)},
                                     {"log_level", "0"}};
    admin_ = kafka::Handle::open(RD_KAFKA_PRODUCER, settings, {}).value();
    mock_ = rd_kafka_handle_mock_cluster(admin_->get());
    cluster_.brokers = rd_kafka_mock_cluster_bootstraps(mock_);
}

void KafkaCluster::create_topic(const std::string& topic, int partitions) const {
    if (is_mock()) {
        check(kafka::to_result(rd_kafka_mock_topic_create(mock_, topic.c_str(), partitions, mock_brokers)));
    } else {
        create_real_topic(*admin_, topic, partitions);
    }
}

void KafkaCluster::create_topics(const kafka::ConsumerOptions& options, int partitions) const {
    for (const std::string& topic : options.topics) {
        create_topic(topic, partitions);
    }
    for (const std::string& topic : kafka::side_topics(options)) {
        create_topic(topic);
    }
}

std::vector<kafka::Record> KafkaCluster::read(const std::string& topic) const {
    const auto reader = open_reader(cluster_, "holdfast-test-reader");
    kafka::Offsets unread = kafka::partitions_of(*reader, topic, kafka_patience).value();
    for (auto& [partition, offset] : unread) {
        offset = RD_KAFKA_OFFSET_BEGINNING;
    }
    check(kafka::to_result(rd_kafka_assign(reader->get(), kafka::to_list(unread).get())));
    std::vector<kafka::Record> records;
    for (const Deadline end = Deadline::after(kafka_patience); !unread.empty();) {
        check(end.expired() ? fail(Error::timed_out("reading " + topic)) : Result<>());
        const kafka::Fetched message = reader->fetch(end.left()).value();
        if (message && message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
            unread.erase({topic, message->partition});
        } else if (message) {
            records.push_back(kafka::to_record(*message));
        }
    }
    return records;
}

std::int64_t KafkaCluster::committed(const std::string& group, const std::string& topic) const {
    const auto reader = open_reader(cluster_, group);
    const auto list = kafka::to_list(kafka::partitions_of(*reader, topic, kafka_patience).value());
    check(kafka::to_result(
        rd_kafka_committed(reader->get(), list.get(), kafka::to_milliseconds(kafka_patience))));
    std::int64_t sum = 0;
    for (const auto& [partition, offset] : kafka::to_offsets(*list)) {
        sum += std::max<std::int64_t>(offset, 0);
    }
    return sum;
}

void KafkaCluster::set_up(bool up) const {
    for (int broker = 1; broker <= mock_brokers; ++broker) {
        check(kafka::to_result(
            (up ? rd_kafka_mock_broker_set_up : rd_kafka_mock_broker_set_down)(mock_, broker)));
    }
}

void KafkaCluster::fail_next(Request request, rd_kafka_resp_err_t error, std::size_t count) const {
    const std::vector errors(count, error);
    rd_kafka_mock_push_request_errors_array(mock_, static_cast<std::int16_t>(request), count, errors.data());
}

void KafkaCluster::stop_failing(Request request) const {
    rd_kafka_mock_clear_request_errors(mock_, static_cast<std::int16_t>(request));
}

void KafkaCluster::delay_replies(Duration delay) const {
    for (int broker = 1; broker <= mock_brokers; ++broker) {
        check(kafka::to_result(rd_kafka_mock_broker_set_rtt(mock_, broker, kafka::to_milliseconds(delay))));
    }
}

void KafkaCluster::set_topic_error(const std::string& topic, rd_kafka_resp_err_t error) const {
    rd_kafka_mock_topic_set_error(mock_, topic.c_str(), error);
}

}  // namespace holdfast::testing
