#pragma once

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <holdfast/kafka/consumer.hpp>

#include "kafka/handle.hpp"

namespace holdfast::testing {

/// Three brokers of librdkafka's mock, on loopback ports, for as long as this object lives. Its calls throw
/// when they fail. A mock partition keeps its last 5 MB, and a new group takes 3 s to form.
class KafkaCluster {
public:
    enum class Choice {
        mock,
        /// The brokers in $HOLDFAST_TEST_KAFKA, if that is set, with the properties file in
        /// $HOLDFAST_TEST_KAFKA_CONFIG. No fault can be injected into them.
        real_if_named,
    };
    /// The protocol's numbers.
    enum class Request : std::int16_t { produce = 0, fetch = 1, metadata = 3, commit = 8 };

    explicit KafkaCluster(Choice choice = Choice::mock);

    [[nodiscard]] const kafka::Cluster& cluster() const { return cluster_; }
    [[nodiscard]] const std::string& brokers() const { return cluster_.brokers; }
    [[nodiscard]] bool is_mock() const { return mock_ != nullptr; }

    void create_topic(const std::string& topic, int partitions = 1) const;
    /// A consumer's topics, and its side topics with one partition each.
    void create_topics(const kafka::ConsumerOptions& options, int partitions = 1) const;
    /// All that the topic holds.
    [[nodiscard]] std::vector<kafka::Record> read(const std::string& topic) const;
    /// The sum of the group's offsets in the topic.
    [[nodiscard]] std::int64_t committed(const std::string& group, const std::string& topic) const;

    /// Takes all brokers down, or brings them back with their data.
    void set_up(bool up) const;
    /// The next `count` such requests get this error. `RD_KAFKA_RESP_ERR__TRANSPORT` closes the connection.
    void fail_next(Request request, rd_kafka_resp_err_t error, std::size_t count = 1) const;
    void stop_failing(Request request) const;
    /// Requests take effect at once, and their replies come this much later.
    void delay_replies(Duration delay) const;
    /// What metadata says of the topic.
    void set_topic_error(const std::string& topic, rd_kafka_resp_err_t error) const;

private:
    kafka::Cluster cluster_;
    std::unique_ptr<kafka::Handle> admin_;
    rd_kafka_mock_cluster_t* mock_ = nullptr;
};

}  // namespace holdfast::testing
