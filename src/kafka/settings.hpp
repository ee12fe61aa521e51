#pragma once

// What librdkafka is told, and what it must never repeat.

#include <string>
#include <vector>

#include <holdfast/kafka/cluster.hpp>

namespace holdfast::kafka {

/// Holdfast's defaults, then the cluster's properties, then what the guarantees rest on.
[[nodiscard]] Result<Properties> producer_settings(const Cluster& cluster);
[[nodiscard]] Result<Properties> consumer_settings(const Cluster& cluster, const std::string& group);

class Secrets {
public:
    explicit Secrets(const Properties& properties);

    /// `text` without them.
    [[nodiscard]] std::string hide(std::string text) const;

private:
    std::vector<std::string> values_;
};

}  // namespace holdfast::kafka
