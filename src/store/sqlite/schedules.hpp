#pragma once

#include "jobs/store.hpp"
#include "store/sqlite/job_row.hpp"

namespace holdfast::detail::sqlite {

[[nodiscard]] std::vector<Schedule> read_schedules(Transaction& tx, const std::string& name,
                                                   const std::optional<std::string>& id);
[[nodiscard]] bool write_schedule(Transaction& tx, const std::string& name, const ScheduleWrite& write);

/// Whether a schedule would end without this job, as it has yet to add the turn after it.
[[nodiscard]] bool is_next_turn(Transaction& tx, const JobRow& job);
[[nodiscard]] std::uint64_t count_delayed_turns(Transaction& tx, const QueueRow& queue);

}  // namespace holdfast::detail::sqlite
