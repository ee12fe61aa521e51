#pragma once

// Jobs and writes, as the Lua program takes them. Neighbours that differ only in their texts go as one entry,
// so that a batch costs Redis little more than its commands.

#include "store/redis/keyspace.hpp"

namespace holdfast::detail::redis {

/// Appends to the list `name` in `owner`, and returns how many jobs each entry stands for.
std::vector<std::size_t> put_jobs(const Keyspace& keyspace, ScriptCall& call, boost::json::object& owner,
                                  std::string_view name, std::span<const NewJob> jobs);

/// The worker that a request is from.
struct Requester {
    std::string_view client;
    /// For each of its queues.
    std::span<const std::string> queue_keys;

    /// The text in a job's lock.
    [[nodiscard]] std::string token_text(std::uint64_t token) const;
};

/// The writes must outlive the call, as must the jobs above.
void put_writes(const Keyspace& keyspace, ScriptCall& call, const Requester& worker,
                std::span<const JobWrite> writes);
void put_paces(ScriptCall& call, std::span<const PaceWrite> paces);
void put_renewals(ScriptCall& call, const Requester& worker, std::span<const Lease> leases);

/// What was read at a claim and is needed again for the job's writes. A lease's handle carries it.
struct ClaimFacts {
    std::uint32_t attempts_made = 0;
    /// Its end may concern a parent or a deduplication id.
    bool linked = false;
    bool first_run = false;

    [[nodiscard]] std::int64_t handle() const {
        return (std::int64_t{attempts_made} * 4) + (linked ? 2 : 0) + (first_run ? 1 : 0);
    }
    [[nodiscard]] static ClaimFacts of(const Lease& lease) {
        return {static_cast<std::uint32_t>(lease.handle / 4), (lease.handle & 2) != 0,
                (lease.handle & 1) != 0};
    }
};

}  // namespace holdfast::detail::redis
