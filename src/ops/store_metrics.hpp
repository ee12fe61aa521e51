#pragma once

#include <holdfast/jobs/client.hpp>

#include "ops/gauges.hpp"

namespace holdfast::ops {

/// The gauges that only the store knows. A scrape reads their last values, so it never waits for the store.
class StoreMetrics {
public:
    StoreMetrics(Client client, bool all_queues) : client_(std::move(client)), all_queues_(all_queues) {}

    /// After an error the last values stay.
    [[nodiscard]] Result<> refresh();

private:
    [[nodiscard]] Result<std::vector<std::string>> queue_names();
    [[nodiscard]] Result<> read_tenants();
    [[nodiscard]] Result<> read_queue(const Queue& queue, WallTime now);
    [[nodiscard]] Result<> read_dead_letters(const Queue& queue, std::uint64_t count);

    Client client_;
    bool all_queues_;
    std::vector<std::string> listed_;
    SteadyTime list_again_at_;
    SteadyTime read_tenants_at_;
    Gauges gauges_;
    Gauges tenant_gauges_;
};

}  // namespace holdfast::ops
