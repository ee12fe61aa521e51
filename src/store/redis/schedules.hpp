#pragma once

// Schedules, as BullMQ's job schedulers. These throw BadResult.

#include "store/redis/keyspace.hpp"

namespace holdfast::detail::redis {

[[nodiscard]] Schedule read_schedule(std::string id, std::int64_t due, const Value& hash);
[[nodiscard]] std::vector<Schedule> read_schedules(Keyspace& keyspace, const std::string& queue,
                                                   const std::optional<std::string>& id);
[[nodiscard]] bool write_schedule(Keyspace& keyspace, const std::string& queue, const ScheduleWrite& write);

}  // namespace holdfast::detail::redis
