#pragma once

#include <functional>
#include <limits>
#include <string>

#include <holdfast/kafka/cluster.hpp>
#include <holdfast/kafka/message.hpp>

namespace holdfast::kafka {

struct DeadLetter {
    /// Its `attempt` is the one that failed last.
    Record record{};
    /// The name of the last error's kind, and up to 1 KiB of its message.
    std::string kind{};
    std::string error{};
    WallTime failed_at{};
};

/// The dead letters that one group has left of one topic, and that are neither replayed nor discarded. Each
/// call takes up to `limit` of those that are there when it starts, and returns how many it took.
struct DeadLetters {
    Cluster cluster{};
    std::string topic{};
    std::string group{};
    std::uint64_t limit = std::numeric_limits<std::uint64_t>::max();

    /// Changes nothing. An error from `visit` ends it.
    [[nodiscard]] Result<std::uint64_t> list(const std::function<Result<>(const DeadLetter&)>& visit) const;
    /// Gives them to the group again, and to no other, with all of their attempts. If it is interrupted, the
    /// next call goes on from there: it may repeat letters, and skips none.
    [[nodiscard]] Result<std::uint64_t> replay() const;
    /// Passes over them. They stay in the dead-letter topic for as long as it retains them.
    [[nodiscard]] Result<std::uint64_t> discard() const;
};

}  // namespace holdfast::kafka
