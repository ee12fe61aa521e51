#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <holdfast/jobs/spec.hpp>

namespace holdfast {

/// When a schedule takes its turns. Give either `every` or `cron`.
struct ScheduleRule {
    /// The first turn is at `start`, or at once.
    Duration every{};
    /// Five fields, six with seconds first, or a word such as "@daily".
    std::string cron{};
    /// For `cron`: a name such as "Europe/Oslo".
    std::string time_zone = "UTC";
    std::optional<WallTime> start{};
    std::optional<WallTime> end{};
    /// The schedule ends after this many turns. Zero is no limit.
    std::uint64_t limit = 0;

    bool operator==(const ScheduleRule&) const = default;
};

/// Adds a job at each turn. The next turn waits as a delayed job, and whoever claims it adds the one after.
struct Schedule {
    std::string id{};
    ScheduleRule rule{};
    JobSpec job{};
    WallTime next_due{};
    /// How many turns have been added, the next one included.
    std::uint64_t turns = 0;
};

}  // namespace holdfast
