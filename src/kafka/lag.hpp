#pragma once

#include <atomic>
#include <thread>

#include <holdfast/kafka/consumer.hpp>

#include "kafka/handle.hpp"
#include "kafka/lanes.hpp"

namespace holdfast::kafka {

/// Keeps the lag gauges. It asks the brokers itself, as librdkafka learns nothing of a paused partition.
class LagMeter {
public:
    LagMeter(const Handle& handle, const Lanes& lanes, const ConsumerOptions& options,
             const std::vector<std::string>& topics);

    /// Whether the brokers answered the last time.
    [[nodiscard]] bool answered() const { return answered_; }

private:
    [[nodiscard]] Result<> measure();

    const Handle& handle_;
    const Lanes& lanes_;
    std::map<std::string, std::atomic<std::int64_t>> lags_;
    std::atomic<bool> answered_ = true;
    std::vector<Metrics::Watch> watches_;
    std::jthread thread_;
};

}  // namespace holdfast::kafka
