#pragma once

// Records as JSON, the same for the command line and the dashboard.

#include <holdfast/jobs/records.hpp>
#include <holdfast/jobs/schedule.hpp>

#include "jobs/json_line.hpp"

namespace holdfast::detail {

[[nodiscard]] JsonLine job_json(const JobRecord& job);
[[nodiscard]] JsonLine schedule_json(const Schedule& schedule);
/// How many jobs are in each state.
[[nodiscard]] JsonLine counts_json(const QueueStatus& status);

}  // namespace holdfast::detail
