#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace holdfast::kafka {

struct TopicPartition {
    std::string topic;
    std::int32_t number = 0;

    auto operator<=>(const TopicPartition&) const = default;
};

/// Where only the partitions matter, the offsets are ignored.
using Offsets = std::map<TopicPartition, std::int64_t>;

}  // namespace holdfast::kafka
