#include "kafka/lag.hpp"

#include <holdfast/core/log.hpp>

#include "core/try.hpp"
#include "core/wait.hpp"
#include "kafka/queries.hpp"

namespace holdfast::kafka {

LagMeter::LagMeter(const Handle& handle, const Lanes& lanes, const ConsumerOptions& options,
                   const std::vector<std::string>& topics)
    : handle_(handle), lanes_(lanes) {
    for (const std::string& topic : topics) {
        watches_.push_back(options.metrics->gauge(
            "holdfast_kafka_lag", "Records not yet done, in the partitions of this member",
            {{"group", options.group}, {"topic", topic}},
            [&lag = lags_[topic]] { return static_cast<double>(lag.load()); }));
    }
    watches_.push_back(options.metrics->gauge("holdfast_kafka_paused_partitions",
                                              "Partitions that are paused", {{"group", options.group}},
                                              [&lanes] { return static_cast<double>(lanes.paused()); }));
    watches_.push_back(options.metrics->gauge(
        "holdfast_kafka_assigned_partitions", "Partitions of this member", {{"group", options.group}},
        [&lanes] { return static_cast<double>(lanes.heads().size()); }));
    thread_ = std::jthread([this](const std::stop_token& stop) {
        while (sleep_unless_stopped(std::chrono::seconds{1}, stop)) {
            const Result<> measured = measure();
            answered_ = measured.has_value();
            if (!measured) {
                log(LogLevel::info, "Kafka lag cannot be measured", {{"error", measured.error().message}});
            }
        }
    });
}

Result<> LagMeter::measure() {
    std::map<std::string, std::int64_t> sums;
    if (const Offsets assigned = lanes_.heads(); !assigned.empty()) {
        Offsets ends = HOLDFAST_TRY(end_offsets(handle_, assigned, std::chrono::seconds{2}));
        const PartitionList list = to_list(assigned);
        HOLDFAST_TRY(to_result(rd_kafka_position(handle_.get(), list.get())));
        // With nothing unfinished, librdkafka's position counts: it has also passed transactions' markers.
        Offsets positions = to_offsets(*list);
        for (const auto& [partition, head] : lanes_.heads()) {
            const std::int64_t reached = head >= 0 ? head : positions[partition];
            sums[partition.topic] += reached < 0 ? 0 : std::max<std::int64_t>(ends[partition] - reached, 0);
        }
    }
    for (auto& [topic, lag] : lags_) {
        lag = sums[topic];
    }
    return {};
}

}  // namespace holdfast::kafka
