#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include <holdfast/core/metrics.hpp>
#include <holdfast/jobs/shutdown.hpp>
#include <holdfast/kafka/cluster.hpp>
#include <holdfast/kafka/message.hpp>

namespace holdfast::kafka {

/// Called from several threads, for one record of a partition at a time, and at least once for each record.
/// `stop` fires when `grace` has run out in a shutdown or a rebalance.
///
/// | It returns | The record |
/// |---|---|
/// | success | is done |
/// | `transient`, or throws | comes again after the next of `retry_delays`, or else is a dead letter |
/// | `throttled`, `refused` | waits in place for `retry_after`, using no attempt |
/// | `permanent`, `rejected`, `cancelled` | is a dead letter |
/// | `unknown_outcome` | is a dead letter, unless `idempotent` |
/// | any error after `stop` | is left for the partition's next owner |
using Handler = std::function<Result<>(const Record& record, const std::stop_token& stop)>;

struct ConsumerOptions {
    std::string group{};
    std::vector<std::string> topics{};
    /// The wait before each further attempt.
    std::vector<Duration> retry_delays{std::chrono::minutes{1}, std::chrono::minutes{10},
                                       std::chrono::hours{1}};
    /// A failed record waits in its own partition, and not in a retry topic, so that none overtakes it.
    bool ordered = false;
    /// An unknown outcome is safe to try again.
    bool idempotent = false;
    /// How many partitions are handled at once.
    std::uint32_t concurrency = 8;
    /// A partition is paused while this many of its records, or 4 MiB of them, wait for the handler.
    std::uint32_t max_buffered = 2000;
    /// A record is a dead letter when it is `throttled` or `refused` more often than this.
    std::uint32_t max_postponements = 1000;
    /// How long running handlers get to finish in a shutdown or a rebalance.
    Duration grace = std::chrono::seconds{10};
    /// While it returns true, no handler starts and nothing more is fetched. It is asked 20 times a second,
    /// and must neither block nor throw.
    std::function<bool()> overloaded{};
    /// It must outlive the run.
    Metrics* metrics = &Metrics::global();
};

/// The topics that a consumer needs beside those it reads: for each, "TOPIC.GROUP.retry.1m" and so on,
/// "TOPIC.GROUP.dlt" and "TOPIC.GROUP.replay".
[[nodiscard]] std::vector<std::string> side_topics(const ConsumerOptions& options);

/// Handles records as a member of the group, until `shutdown`. An offset is committed only once its record
/// has succeeded, or the cluster has acknowledged its copy in a retry or dead-letter topic.
///
/// It waits out any outage. It fails for wrong settings, a missing topic or a refused login at the start; if
/// another member takes its `group.instance.id`; and if its last commit fails, so that records will repeat.
[[nodiscard]] Result<> consume(const Cluster& cluster, const ConsumerOptions& options, const Handler& handler,
                               const Shutdown& shutdown);

}  // namespace holdfast::kafka
