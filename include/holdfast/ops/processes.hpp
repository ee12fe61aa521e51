#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <holdfast/core/health.hpp>
#include <holdfast/jobs/client.hpp>
#include <holdfast/policy/overrides.hpp>

namespace holdfast::ops {

/// What one worker has done in one queue since it started.
struct QueueWork {
    std::string queue{};
    std::uint64_t completed = 0;
    std::uint64_t failed = 0;
    /// All runs that ended, and their time from claim to result.
    std::uint64_t runs = 0;
    Duration run_time{};
};

struct WorkerRecord {
    std::vector<QueueWork> queues{};
    /// As it was started, and as an operator has limited it.
    std::size_t concurrency = 0;
    std::size_t slots = 0;
    std::size_t held = 0;
};

/// What a process that has a `Monitor` last told the store: within two seconds of a change, and else every
/// ten.
struct ProcessRecord {
    std::string id{};
    std::string name{};
    std::string host{};
    std::int64_t pid = 0;
    /// Where its probes and metrics are, if anywhere.
    std::string url{};
    /// By the store's clock.
    WallTime started_at{};
    WallTime seen_at{};
    /// That of its worst part.
    Health health{};
    std::vector<WorkerRecord> workers{};
    /// At most 100, those that are not closed first.
    std::vector<policy::BreakerReport> breakers{};
    /// The names of its pipelines of policies, in order; at most 100.
    std::vector<std::string> dependencies{};
};

/// The processes that have been heard from in the last 30 seconds, in the order of their ids.
[[nodiscard]] Result<std::vector<ProcessRecord>> list_processes(const Client& client);

/// As one JSON object.
[[nodiscard]] std::string to_json(const ProcessRecord& process);

}  // namespace holdfast::ops
