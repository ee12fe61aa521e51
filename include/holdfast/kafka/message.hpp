#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <holdfast/core/clock.hpp>

namespace holdfast::kafka {

/// Any bytes. Kafka tells none from empty: a message with no value is a tombstone.
using Bytes = std::optional<std::string>;

struct Header {
    std::string name{};
    Bytes value{};

    bool operator==(const Header&) const = default;
};

struct Message {
    std::string topic{};
    /// Messages with one key go to one partition, the same that a Java client picks.
    Bytes key{};
    Bytes value{};
    std::vector<Header> headers{};

    /// The value of the last header of this name; empty if there is none.
    [[nodiscard]] std::string_view header(std::string_view name) const;

    bool operator==(const Message&) const = default;
};

/// Where in its topic a message is stored.
struct Position {
    std::int32_t partition = 0;
    std::int64_t offset = 0;

    bool operator==(const Position&) const = default;
};

/// A message as it was first stored, even if it has since been through a retry topic.
struct Record : Message {
    Position position{};
    WallTime time{};
    /// From 1. A replay starts again at 1.
    std::uint32_t attempt = 1;
};

}  // namespace holdfast::kafka
