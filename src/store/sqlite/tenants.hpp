#pragma once

// The calls of Store that concern tenants, and what the end of a job does to its tenant.

#include "jobs/store.hpp"
#include "store/sqlite/transaction.hpp"

namespace holdfast::detail::sqlite {

[[nodiscard]] std::vector<TenantRecord> read_tenants(Transaction& tx, const std::string& first,
                                                     std::size_t limit);
void change_tenant(Transaction& tx, const TenantChange& change);

/// The refusal for a job that is over its tenant's quota.
[[nodiscard]] std::optional<Error> quota_refusal(Transaction& tx, const NewJob& job);

void write_pace(Transaction& tx, const PaceWrite& write);

/// When the job of `write` started, if its end concerns a hold or an adaptive limit.
[[nodiscard]] std::optional<WallTime> start_if_it_matters(Transaction& tx, const QueueRow& queue,
                                                          const JobWrite& write);
/// Applies what `write` says beyond its own job, which it has just settled: cooldowns and an open breaker's
/// hold. It adds to `reports`.
void apply_holdups(Transaction& tx, QueueRow& queue, const JobWrite& write, WallTime started,
                   std::map<TenantId, PaceReport>& reports);

}  // namespace holdfast::detail::sqlite
