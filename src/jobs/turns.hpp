#pragma once

// When a schedule's turns fall, and the jobs that stand for them.

#include "jobs/store.hpp"

namespace holdfast::detail {

[[nodiscard]] Result<> validate_rule(const ScheduleRule& rule);

/// The turn that follows the one at `previous`, or the first; none if the rule has ended by its dates. Turns
/// that have passed by `now` are skipped.
[[nodiscard]] Result<std::optional<WallTime>> next_turn(const ScheduleRule& rule,
                                                        std::optional<WallTime> previous, WallTime now);

[[nodiscard]] std::string turn_id(const std::string& schedule, WallTime due);

/// As `next_turn`, but past any turn that has run before: its job would not be claimed again to add the next.
[[nodiscard]] Result<std::optional<WallTime>> next_free_turn(Store& store, const std::string& queue,
                                                             const Schedule& schedule,
                                                             std::optional<WallTime> previous);

/// The job for `schedule.next_due`.
[[nodiscard]] NewJob make_turn(const std::string& queue, const Schedule& schedule);

/// Adds the turn after job `claimed`, unless that was done before.
[[nodiscard]] Result<> advance_schedule(Store& store, const JobRef& claimed, const std::string& schedule);

}  // namespace holdfast::detail
