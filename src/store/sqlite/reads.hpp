#pragma once

// The calls of Store that read jobs.

#include "jobs/store.hpp"
#include "store/sqlite/transaction.hpp"

namespace holdfast::detail::sqlite {

[[nodiscard]] std::vector<std::optional<JobRecord>> get_jobs(Transaction& tx, const std::string& name,
                                                             std::span<const std::string> ids, bool brief);
[[nodiscard]] std::vector<std::optional<WallTime>> read_creation_times(Transaction& tx,
                                                                       const std::string& name,
                                                                       std::span<const std::string> ids);
[[nodiscard]] std::vector<JobRecord> list_jobs(Transaction& tx, const std::string& name,
                                               const JobQuery& query);
[[nodiscard]] ChildPage list_children(Transaction& tx, const JobRef& job, bool only_pending,
                                      const std::string& page);

}  // namespace holdfast::detail::sqlite
