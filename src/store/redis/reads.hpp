#pragma once

// The calls of Store that read jobs and events. They throw BadResult.

#include "store/redis/keyspace.hpp"

namespace holdfast::detail::redis {

/// See read_jobs.lua for the format.
[[nodiscard]] JobRecord read_record(const Keyspace& keyspace, const Value& entry);

[[nodiscard]] std::vector<std::string> list_queues(Keyspace& keyspace);
[[nodiscard]] QueueStatus read_status(Keyspace& keyspace, const std::string& queue);
[[nodiscard]] std::vector<std::optional<JobRecord>> get_jobs(Keyspace& keyspace, const std::string& queue,
                                                             std::span<const std::string> ids, bool brief);
[[nodiscard]] std::vector<std::optional<WallTime>> read_creation_times(Keyspace& keyspace,
                                                                       const std::string& queue,
                                                                       std::span<const std::string> ids);
[[nodiscard]] std::vector<JobRecord> list_jobs(Keyspace& keyspace, const std::string& queue,
                                               const JobQuery& query);
[[nodiscard]] JobHistory read_history(Keyspace& keyspace, const JobRef& job);
[[nodiscard]] ChildPage list_children(Keyspace& keyspace, const JobRef& job, bool only_pending,
                                      const std::string& page);

}  // namespace holdfast::detail::redis
