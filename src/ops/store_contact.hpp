#pragma once

#include <atomic>
#include <stop_token>

#include <holdfast/ops/monitor.hpp>

#include "ops/presence.hpp"
#include "ops/store_metrics.hpp"

namespace holdfast::ops {

/// All that a Monitor does with its store. One thread at a time may call it.
class StoreContact {
public:
    StoreContact(const Client& client, const MonitorOptions& options, const std::string& url);

    /// Makes this process follow the live controls as they are now.
    [[nodiscard]] Result<> follow_controls();
    /// Follows the controls, and keeps the process's record and the store's gauges fresh, until `stop`.
    void run(const std::stop_token& stop);
    /// Whether the store has answered lately. Any thread may ask.
    [[nodiscard]] bool is_answering() const;

private:
    Client client_;
    Presence presence_;
    std::optional<StoreMetrics> metrics_;
    std::optional<std::string> followed_;
    bool has_read_ = false;
    std::atomic<SteadyTime> answered_at_ = SteadyTime::min();
    Metrics::Watch store_up_gauge_;
};

}  // namespace holdfast::ops
