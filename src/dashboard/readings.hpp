#pragma once

// What the charts are made from.

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <holdfast/jobs/tenants.hpp>

#include "dashboard/timeline.hpp"

namespace holdfast::dashboard {

/// How many of a queue's jobs have ended in one state.
struct Ended {
    /// Those that are still there.
    std::uint64_t kept = 0;
    /// The store's running total, which removal does not lower, just before and after `kept` was read.
    std::uint64_t total_before = 0;
    std::uint64_t total = 0;

    [[nodiscard]] std::uint64_t since(const Ended& earlier) const;
};

/// A queue at one moment.
struct Reading {
    SteadyTime taken{};
    QueueStatus status{};
    Ended completed{};
    Ended failed{};
    Duration wait{};

    /// What happened since `earlier`.
    [[nodiscard]] Point since(const Reading& earlier) const;
};

struct Runs {
    std::uint64_t count = 0;
    Duration time{};
};

struct Round {
    std::map<std::string, Result<Reading>> queues{};
    /// By queue: the attempts that workers have reported since the round before.
    std::map<std::string, Runs> runs{};
};

class Reader {
public:
    explicit Reader(Client client) : client_(std::move(client)) {}

    /// Fails if the store is away.
    [[nodiscard]] Result<Round> read(const std::vector<std::string>& queues);
    /// How long a `read` has now gone without progress. Any thread may ask.
    [[nodiscard]] Duration silence() const;

private:
    /// By process and queue.
    using Reports = std::map<std::pair<std::string, std::string>, Runs>;

    [[nodiscard]] Result<Round> read_round(const std::vector<std::string>& queues);
    [[nodiscard]] Result<std::set<std::string>> next_tenants();
    [[nodiscard]] Result<Reading> read_queue(const Queue& queue, WallTime now, std::set<std::string> tenants);
    [[nodiscard]] Result<std::map<std::string, Runs>> new_runs();

    Client client_;
    std::optional<Reports> reports_;
    /// Each tenant waits in a line of its own. A round looks at the next few, and again at the one that has
    /// waited longest in each queue.
    TenantQuery tenant_page_{.limit = 8};
    std::map<std::string, std::string> slowest_tenants_;
    /// The highest time while no `read` runs.
    std::atomic<SteadyTime> progress_at_ = SteadyTime::max();
};

}  // namespace holdfast::dashboard
