#pragma once

// What a store says about jobs and queues.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <holdfast/core/result.hpp>
#include <holdfast/jobs/spec.hpp>

namespace holdfast {

/// A job is in exactly one of these. `failed` holds the dead letters.
enum class JobState { waiting, active, delayed, waiting_children, completed, failed };

inline constexpr std::array job_states{JobState::waiting,          JobState::active,    JobState::delayed,
                                       JobState::waiting_children, JobState::completed, JobState::failed};

[[nodiscard]] std::string_view to_string(JobState state);
[[nodiscard]] Result<JobState> parse_job_state(std::string_view text);

[[nodiscard]] constexpr bool is_finished(JobState state) {
    return state == JobState::completed || state == JobState::failed;
}

struct JobRef {
    std::string queue{};
    std::string id{};

    auto operator<=>(const JobRef&) const = default;
};

struct JobRecord {
    std::string id{};
    std::string name{};
    JobState state = JobState::waiting;
    /// JSON text: the payload, and the options under BullMQ's names.
    std::string data{};
    std::string options{};
    /// JSON text, once completed.
    std::optional<std::string> result{};
    /// Why the last attempt failed, until the job completes or is retried by an operator.
    std::optional<std::string> error{};
    std::optional<std::string> checkpoint{};
    /// JSON text.
    std::optional<std::string> progress{};
    std::uint32_t attempts_made = 0;
    /// Since its last new checkpoint.
    std::uint32_t crashes = 0;
    /// How many pieces `Queue::output` has for it.
    std::uint64_t output_pieces = 0;
    WallTime created_at{};
    std::optional<WallTime> due_at{};
    std::optional<WallTime> started_at{};
    std::optional<WallTime> finished_at{};
    std::optional<JobRef> parent{};
    std::string tenant{};
    /// In a listing: what `JobQuery::after` takes to go on from this job.
    std::string position{};
};

/// One page of the jobs in a state: in the order that they will run, or that they finished.
struct JobQuery {
    JobState state = JobState::waiting;
    /// At most 1,000. A page of large jobs may be shorter; only an empty one is the end.
    std::size_t limit = 100;
    std::string after{};
    bool reverse = false;
    /// Leave out the payload, options, result, checkpoint and progress.
    bool brief = false;
    /// Only this tenant's jobs, found by an index.
    std::string tenant{};
};

struct JobHistory {
    std::vector<std::string> logs{};
    /// The reasons of the last ten failed attempts, oldest first.
    std::vector<std::string> failures{};
};

struct Child {
    /// A failed child that blocks or fails its parent stays `pending`: the parent still needs it.
    enum class Outcome { pending, completed, failed };

    JobRef job{};
    Outcome outcome = Outcome::pending;
    /// The result (JSON text), or the reason for the failure.
    std::string value{};
};

/// At most `max` jobs start in each `window`, on all workers together.
struct QueueRate {
    std::uint32_t max = 0;
    Duration window = std::chrono::seconds{1};

    bool operator==(const QueueRate&) const = default;
};

struct QueueStatus {
    std::array<std::uint64_t, job_states.size()> counts{};
    /// How many of the delayed jobs are a schedule's next turn.
    std::uint64_t scheduled = 0;
    bool paused = false;
    /// The most jobs that run at once, on all workers together. Zero is no limit.
    std::uint32_t concurrency = 0;
    /// With `max` zero there is no limit.
    QueueRate rate{};
    /// An open breaker holds it: one job at a time is tried, until one completes.
    bool probing = false;

    [[nodiscard]] std::uint64_t count(JobState state) const {
        return counts.at(static_cast<std::size_t>(state));
    }
    [[nodiscard]] std::uint64_t total() const;

    bool operator==(const QueueStatus&) const = default;
};

/// Stores keep these numbers, so new ones go at the end.
enum class EventType {
    added,  ///< `detail` is the job's name.
    waiting,
    active,
    delayed,  ///< `detail` is the due time, in Unix milliseconds.
    waiting_children,
    progress,   ///< `detail` is the report.
    completed,  ///< `detail` is the result.
    failed,     ///< For good. `detail` is the reason.
    stalled,    ///< Its worker crashed or lost its lease.
    duplicated,
    deduplicated,  ///< `job_id` is the job that was kept; `detail` is the deduplication id.
    removed,
    paused,
    resumed,
    drained,  ///< A job finished and left none waiting or active.
};

[[nodiscard]] std::string_view to_string(EventType type);

struct Event {
    EventType type = EventType::added;
    std::string job_id{};
    std::string detail{};
};

struct EventPage {
    std::vector<Event> events{};
    /// What to read after, next time.
    std::string position{};
    /// Events before these may have been trimmed unread. A queue keeps about its last 10,000.
    bool missed = false;
};

struct Cursor {
    Partition partition{};
    /// None before the first write, and after a reset.
    std::optional<std::string> value{};
    /// Rises with each write and reset.
    std::uint64_t version = 0;
};

}  // namespace holdfast
