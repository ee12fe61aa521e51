#pragma once

// The calls of Store that an operator makes.

#include "jobs/store.hpp"
#include "store/sqlite/file.hpp"

namespace holdfast::detail::sqlite {

[[nodiscard]] std::uint64_t retry_failed_jobs(Transaction& tx, const std::string& name, std::uint64_t most);
void configure_queue(Transaction& tx, const std::string& name, const QueueSettings& settings);
[[nodiscard]] std::vector<OperationStatus> operate_on_jobs(Transaction& tx, const std::string& name,
                                                           Operation operation,
                                                           std::span<const std::string> ids,
                                                           std::optional<JobState> only);
[[nodiscard]] Result<std::uint64_t> remove_finished_jobs(File& file, const std::string& name, JobState state,
                                                         WallTime cutoff, std::uint64_t most);
[[nodiscard]] bool destroy_part_of_queue(Transaction& tx, const std::string& name);

}  // namespace holdfast::detail::sqlite
