#pragma once

#include <algorithm>
#include <future>
#include <thread>

#include <holdfast/kafka/dead_letters.hpp>
#include <holdfast/kafka/producer.hpp>

#include "core/random.hpp"
#include "kafka/envelope.hpp"
#include "support/eventually.hpp"
#include "support/expect.hpp"
#include "support/kafka_cluster.hpp"

namespace holdfast::kafka {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using testing::eventually;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::KafkaCluster;
using ::testing::SizeIs;
using testing::succeeds;
using Request = KafkaCluster::Request;
using Choice = KafkaCluster::Choice;

/// A consumer on a thread of its own, which notes each record that its handler is given.
class Running {
public:
    Running(Cluster cluster, ConsumerOptions options, Handler handler)
        : cluster_(std::move(cluster)), options_(std::move(options)), handler_(std::move(handler)) {
        options_.metrics = &metrics_;
        result_ = std::async(std::launch::async, [this] {
            return consume(cluster_, options_, std::bind_front(&Running::handle, this),
                           {begin.get_token(), hurry.get_token()});
        });
    }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() {
        begin.request_stop();
        hurry.request_stop();
    }

    [[nodiscard]] Result<> finish() {
        begin.request_stop();
        return result_.get();
    }
    [[nodiscard]] std::vector<Record> records() const {
        const Lock lock(mutex_);
        return records_;
    }
    /// The value and attempt of each, as "a1".
    [[nodiscard]] std::vector<std::string> calls() const {
        std::vector<std::string> texts;
        for (const Record& record : records()) {
            texts.push_back(record.value.value_or("") + std::to_string(record.attempt));
        }
        return texts;
    }
    [[nodiscard]] bool reaches(std::size_t count) const {
        return eventually([&] {
            const Lock lock(mutex_);
            return records_.size() >= count;
        });
    }
    [[nodiscard]] double metric(const std::string& name, Labels labels = {}) const {
        labels["group"] = options_.group;
        return metrics_.value("holdfast_kafka_" + name, labels);
    }
    [[nodiscard]] bool shows(const std::string& name, double value, const Labels& labels = {}) const {
        return eventually([&] { return metric(name, labels) == value; });
    }
    [[nodiscard]] double failed_sends() const {
        return metrics_.value("holdfast_kafka_sent_total", {{"outcome", "failed"}});
    }

    std::stop_source begin;
    std::stop_source hurry;

private:
    Result<> handle(const Record& record, const std::stop_token& stop) {
        {
            const Lock lock(mutex_);
            records_.push_back(record);
        }
        return handler_(record, stop);
    }

    Cluster cluster_;
    ConsumerOptions options_;
    Handler handler_;
    Metrics metrics_;
    mutable Mutex mutex_;
    std::vector<Record> records_ HOLDFAST_GUARDED_BY(mutex_);
    std::future<Result<>> result_;
};

/// A cluster with a new topic, and the side topics of a new group.
struct Scene {
    explicit Scene(Choice choice, ConsumerOptions wanted = {}, int partitions = 1)
        : kafka(choice), options(std::move(wanted)) {
        options.group = route.group;
        options.topics = {route.topic};
        kafka.create_topics(options, partitions);
    }

    /// The mock needs most of a session for each rebalance, and 3 s to form a group. Real brokers want 6 s.
    void shorten_sessions() {
        cluster.properties["session.timeout.ms"] = kafka.is_mock() ? "3100" : "6000";
        cluster.properties["heartbeat.interval.ms"] = "100";
    }
    /// Each value is its own key.
    void send(const std::vector<std::string>& values) const {
        std::vector<Message> messages;
        messages.reserve(values.size());
        for (const std::string& value : values) {
            messages.push_back({.topic = route.topic, .key = value, .value = value});
        }
        for (const Result<Position>& sent : producer.send_all(messages)) {
            EXPECT_TRUE(succeeds(sent));
        }
    }
    [[nodiscard]] Running start(Handler handler) const { return {cluster, options, std::move(handler)}; }
    [[nodiscard]] std::int64_t committed() const { return kafka.committed(route.group, route.topic); }
    [[nodiscard]] DeadLetters letters() const {
        return {.cluster = cluster, .topic = route.topic, .group = route.group};
    }

    KafkaCluster kafka;
    Cluster cluster = kafka.cluster();
    Route route{.topic = "holdfast-test-" + random_id(), .group = kafka.is_mock() ? "g" : random_id()};
    ConsumerOptions options;
    Producer producer = Producer::open(cluster).value();
};

inline Result<> succeed(const Record& /*record*/, const std::stop_token& /*stop*/) {
    return {};
}

/// "0", "1", and so on.
inline std::vector<std::string> numbers(int count) {
    std::vector<std::string> texts(static_cast<std::size_t>(count));
    std::ranges::generate(texts, [next = 0]() mutable { return std::to_string(next++); });
    return texts;
}

using Scenarios = std::vector<std::function<void()>>;

[[nodiscard]] Scenarios fault_scenarios();

/// Runs them side by side, as each spends most of its time waiting for its group to form.
inline void together(const Scenarios& scenarios) {
    std::vector<std::jthread> threads;
    threads.reserve(scenarios.size());
    for (const auto& scenario : scenarios) {
        threads.emplace_back([&] { EXPECT_NO_THROW(scenario()); });
    }
}

}  // namespace holdfast::kafka
