#pragma once

// How a failed record travels: the topics' names, and the headers that are added to its own.

#include <holdfast/kafka/dead_letters.hpp>

namespace holdfast::kafka {

inline constexpr std::size_t max_error_bytes = 1024;

[[nodiscard]] Result<> validate_topic(std::string_view name);

/// The side topics of one topic and group.
struct Route {
    std::string topic;
    std::string group;

    [[nodiscard]] std::string retry(Duration delay) const;
    [[nodiscard]] std::string dead_letters() const { return topic + "." + group + ".dlt"; }
    [[nodiscard]] std::string replay() const { return topic + "." + group + ".replay"; }
};

/// The record's key, value and headers, with its origin and failure after them. However often a record is
/// wrapped, it grows by under 2 KiB.
[[nodiscard]] Message wrap(const DeadLetter& failure, std::string destination);

/// Undoes `wrap` for a record of one of `topic`'s side topics. One that was never wrapped is taken as it is.
[[nodiscard]] DeadLetter unwrap(Record record, const std::string& topic);

}  // namespace holdfast::kafka
