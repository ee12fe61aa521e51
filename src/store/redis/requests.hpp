#pragma once

// Jobs and writes, as the Lua program takes them. Neighbours that differ only in their texts go as one entry,
// so that a batch costs Redis little more than its commands.

#include "store/redis/keyspace.hpp"

namespace holdfast::detail::redis {

/// Appends to the list `name` in `owner`, and returns how many jobs each entry stands for.
std::vector<std::size_t> put_jobs(const Keyspace& keyspace, ScriptCall& call, boost::json::object& owner,
                                  std::string_view name, std::span<const NewJob> jobs);

void put_writes(const Keyspace& keyspace, ScriptCall& call, const std::string& client,
                std::span<const JobWrite> writes);
void put_paces(ScriptCall& call, std::span<const PaceWrite> paces);
void put_renewals(ScriptCall& call, const std::string& client, std::span<const Lease> leases);

/// The text in a job's lock.
[[nodiscard]] std::string token_text(const std::string& client, std::uint64_t token);

/// A lease's handle: what was read at the claim and is needed again at the end. A job is linked if its end
/// may concern a parent or a deduplication id.
[[nodiscard]] constexpr std::int64_t lease_handle(std::uint32_t attempts_made, bool linked) {
    return (std::int64_t{attempts_made} * 2) + (linked ? 1 : 0);
}

}  // namespace holdfast::detail::redis
