#pragma once

// What a producer says about a job.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <holdfast/core/backoff.hpp>
#include <holdfast/core/clock.hpp>
#include <holdfast/core/trace.hpp>

namespace holdfast {

/// Which finished jobs a queue keeps. It is applied to all of them whenever a job finishes.
struct Retention {
    /// Keep only the newest so many. Zero removes the finishing job alone, at once.
    std::optional<std::uint64_t> count{};
    /// Keep only those that finished within this time.
    std::optional<Duration> age{};

    bool operator==(const Retention&) const = default;
};

/// Drops a job while another one holds the same id. A job holds it until it completes or fails for good.
struct Deduplication {
    std::string id{};
    /// Hold the id for this long instead, whether or not the job finishes.
    std::optional<Duration> ttl{};
    /// A dropped or replacing job starts the `ttl` again.
    bool extend = false;
    /// Take the place of a holder that is still delayed.
    bool replace = false;
    /// While the holder runs, keep the newest job that would be dropped, and add it when the holder finishes.
    /// `ttl` does not apply.
    bool keep_last_if_active = false;

    bool operator==(const Deduplication&) const = default;
};

/// Names a cursor: a place, such as a paging token, that one job leaves for the next.
struct Partition {
    std::string space{};
    std::string key{};

    bool operator==(const Partition&) const = default;
};

/// What a child's final failure does to its parent.
enum class OnFailure {
    block_parent,     ///< The parent waits until the child is retried and completes, or is removed.
    fail_parent,      ///< The parent fails without running.
    continue_parent,  ///< The parent runs now, without waiting for its other children.
    ignore,           ///< The parent runs once its other children are done, and sees the failure.
    drop,             ///< As `ignore`, but the parent no longer sees this child.
};

struct JobOptions {
    /// By default the queue's next number. A job whose id exists already, in any state, is not added again.
    std::string id{};
    std::string tenant{};
    Duration delay{};
    /// Jobs without one (zero) run first; then 1, then 2, and so on.
    std::uint32_t priority = 0;
    /// Go to the front of the queue. It has no effect on a job with a priority or a delay.
    bool lifo = false;

    std::uint32_t attempts = 1;
    Backoff backoff{};
    /// Sets both of those: "R3/PT5M" is three attempts, five minutes apart.
    std::string retry_cycle{};
    /// For each attempt. Zero is no limit.
    Duration timeout{};
    /// Running it twice is harmless, so an `unknown_outcome` may be retried.
    bool idempotent = false;

    std::optional<Deduplication> deduplication{};
    /// The job gets this cursor with its claim, and may move it.
    std::optional<Partition> partition{};
    OnFailure on_failure = OnFailure::block_parent;

    /// These two override the worker's.
    std::optional<Retention> keep_completed{};
    std::optional<Retention> keep_failed{};
    /// Keep only the last so many log lines. Zero keeps all.
    std::uint32_t keep_logs = 0;

    /// By default that of the job that adds it, or else `current_trace()`.
    Trace trace{};

    bool operator==(const JobOptions&) const = default;
};

struct JobSpec {
    std::string name = "job";
    /// JSON text. It is validated, and otherwise untouched.
    std::string data = "{}";
    JobOptions opts{};

    bool operator==(const JobSpec&) const = default;
};

/// A job that runs after all of its children have.
struct Flow {  // NOLINT(misc-no-recursion): copying a tree copies its branches
    /// By default its parent's; for the root, the queue that it is added through.
    std::string queue{};
    JobSpec job{};
    std::vector<Flow> children{};
};

}  // namespace holdfast
