#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <holdfast/jobs/finding.hpp>
#include <holdfast/policy/shared_counter.hpp>

#include "jobs/new_job.hpp"
#include "jobs/session.hpp"

namespace holdfast::detail {

inline constexpr std::string_view cancelled_reason = "cancelled";
inline constexpr std::string_view crashed_reason =
    "it kept crashing its worker, the last time while it ran alone";
inline constexpr std::string_view removed_reason = "removed";
inline constexpr std::size_t failures_kept = 10;

enum class Operation {
    /// An active job is doomed; any other unfinished one fails at once.
    cancel,
    /// A failed job goes to the back of the queue, or to `waiting_children` if a child is pending.
    retry,
    /// Not an active job. A parent that still needs it sees a child that failed as "removed".
    remove,
};

enum class OperationStatus { done, not_found, wrong_state, next_turn };

/// Each one that is set is changed.
struct QueueSettings {
    std::optional<bool> paused{};
    std::optional<std::uint32_t> concurrency{};
    std::optional<QueueRate> rate{};
};

/// How many jobs have ended in a queue. No removal lowers these. They leave out what BullMQ's workers ran.
struct QueueTotals {
    std::uint64_t completed = 0;
    std::uint64_t failed = 0;

    bool operator==(const QueueTotals&) const = default;
};

struct ScheduleWrite {
    Schedule schedule{};
    /// The job for `schedule.next_due`. With none the schedule is removed.
    std::optional<NewJob> turn{};
    /// Write only if the stored schedule's `next_due` is this; with none, only if there is no such schedule.
    std::optional<WallTime> read_due{};
    /// First remove the stored schedule's next turn, unless it has started.
    bool withdraw_turn = false;
};

struct ChildPage {
    std::vector<Child> children{};
    /// Where the next page starts; empty after the last.
    std::string next{};
};

/// A small named text that Holdfast's own modules keep beside their queues.
struct Note {
    std::string name{};
    std::string text{};
};

/// A tier is the note whose name is this and then its own.
inline constexpr std::string_view tier_note_prefix = "tier:";

/// The first name in order after `name`. No name holds a NUL.
[[nodiscard]] inline std::string name_after(const std::string& name) {
    return name + '\1';
}

struct TenantRecord {
    std::string name{};
    /// As tenant_json.hpp writes them; empty for the default.
    std::string settings{};
    std::uint64_t backlog = 0;
    std::uint64_t active = 0;
    Duration cooldown{};
    bool probing = false;
    bool paused = false;
    /// Zero is none.
    std::uint32_t pinned = 0;
    /// `Pace::limit`
    std::uint32_t adapted = 0;
};

/// Each one that is set is changed. Even with none, workers look at the tenant's limits again.
struct TenantChange {
    std::string name{};
    std::optional<std::string> settings{};
    /// Resuming also ends its holds, and resets its pace.
    std::optional<bool> paused{};
    std::optional<std::uint32_t> pinned{};
};

/// Keeps a name attended until it is destroyed or its process dies.
using Attendance = std::shared_ptr<void>;

/// Where jobs live. A store applies conditional changes, atomically and durably, and stamps them with its own
/// clock; all deciding and validating is done above it. Thread-safe. A queue that does not exist reads as
/// empty.
///
/// The conformance tests state this contract in full.
class Store : public policy::SharedCounter {
public:
    /// Adds up to 1,000 jobs in one commit, and returns their ids or those of the jobs that were kept
    /// instead. A child is skipped unless its parent is open. Fails with `conflict` if a child has another
    /// parent, and as `backlog_error` if a new job is over its tenant's quota; a `single` one gets an empty
    /// id instead. With no `deadline` it waits for a store that is away for the client's timeout.
    [[nodiscard]] virtual Result<std::vector<std::string>> add(std::span<const NewJob> jobs,
                                                               std::optional<SteadyTime> deadline) = 0;
    /// Refuses a job that the store could not commit together with a change to the queue `home`.
    [[nodiscard]] virtual Result<> check_placement(const std::string& /*home*/, const std::string& /*queue*/,
                                                   const JobOptions& /*options*/) {
        return {};
    }
    [[nodiscard]] virtual Result<std::unique_ptr<Session>> open_session(const SessionOptions& options) = 0;

    [[nodiscard]] virtual Result<WallTime> now() = 0;
    [[nodiscard]] virtual Result<std::vector<std::string>> queues() = 0;
    [[nodiscard]] virtual Result<QueueStatus> status(const std::string& queue) = 0;
    [[nodiscard]] virtual Result<QueueTotals> totals(const std::string& queue) = 0;
    [[nodiscard]] virtual Result<std::vector<std::optional<JobRecord>>> get(const std::string& queue,
                                                                            std::span<const std::string> ids,
                                                                            bool brief) = 0;
    /// When each of up to 1,000 jobs was added, if it exists. Far cheaper than `get`.
    [[nodiscard]] virtual Result<std::vector<std::optional<WallTime>>> creation_times(
        const std::string& queue, std::span<const std::string> ids) = 0;
    [[nodiscard]] virtual Result<std::vector<JobRecord>> list(const std::string& queue,
                                                              const JobQuery& query) = 0;
    [[nodiscard]] virtual Result<JobHistory> history(const JobRef& job) = 0;
    [[nodiscard]] virtual Result<std::optional<std::string>> output(const JobRef& job,
                                                                    std::uint64_t piece) = 0;
    [[nodiscard]] virtual Result<ChildPage> children(const JobRef& job, bool only_pending,
                                                     const std::string& page) = 0;

    [[nodiscard]] virtual Result<std::string> event_position(const std::string& queue) = 0;
    /// It may return before `wait` has passed, with no events.
    [[nodiscard]] virtual Result<EventPage> events(const std::string& queue, const std::string& position,
                                                   Duration wait) = 0;

    [[nodiscard]] virtual Result<> configure(const std::string& queue, const QueueSettings& settings) = 0;
    /// Works on up to 1,000 jobs, leaving alone those that are not in the state `only`.
    [[nodiscard]] virtual Result<std::vector<OperationStatus>> operate(const std::string& queue,
                                                                       Operation operation,
                                                                       std::span<const std::string> ids,
                                                                       std::optional<JobState> only) = 0;
    /// Removes up to `most` of the oldest jobs in a finished state that ended by `cutoff`, in as many commits
    /// as that takes, and returns how many. They get no `removed` event.
    [[nodiscard]] virtual Result<std::uint64_t> remove_finished(const std::string& queue, JobState state,
                                                                WallTime cutoff, std::uint64_t most) = 0;
    /// Pauses the queue and deletes a bounded part of it. True once all of it is gone.
    [[nodiscard]] virtual Result<bool> destroy_some(const std::string& queue) = 0;

    /// Retries up to `most` of the oldest failed jobs in one commit, and returns how many. It may leave some
    /// for another call.
    [[nodiscard]] virtual Result<std::uint64_t> retry_failed(const std::string& queue,
                                                             std::uint64_t most) = 0;

    /// The queue's schedules in the order of their ids, or only the one with `id`.
    [[nodiscard]] virtual Result<std::vector<Schedule>> schedules(const std::string& queue,
                                                                  const std::optional<std::string>& id) = 0;
    /// False if `write.read_due` is out of date.
    [[nodiscard]] virtual Result<bool> write_schedule(const std::string& queue,
                                                      const ScheduleWrite& write) = 0;

    /// Up to `limit` tenants in the order of their names, from `first` on.
    [[nodiscard]] virtual Result<std::vector<TenantRecord>> tenants(const std::string& first,
                                                                    std::size_t limit) = 0;
    /// At most 1,000.
    [[nodiscard]] virtual Result<> change_tenants(std::span<const TenantChange> changes) = 0;

    [[nodiscard]] virtual Result<Cursor> cursor(const Partition& partition) = 0;
    [[nodiscard]] virtual Result<std::vector<Cursor>> cursors(const std::string& space) = 0;
    [[nodiscard]] virtual Result<> reset_cursor(const Partition& partition) = 0;

    [[nodiscard]] virtual Result<std::optional<std::string>> note(const std::string& name) = 0;
    /// The notes whose names begin with `prefix`, in order.
    [[nodiscard]] virtual Result<std::vector<Note>> notes(const std::string& prefix) = 0;
    /// Changes a note from `read` to `text`, where none stands for no note. False if `read` is out of date.
    [[nodiscard]] virtual Result<bool> swap_note(const std::string& name,
                                                 const std::optional<std::string>& read,
                                                 const std::optional<std::string>& text) = 0;

    [[nodiscard]] virtual Result<Attendance> attend(const std::string& name) = 0;
    /// Whether any process attends `name`, this one included.
    [[nodiscard]] virtual Result<bool> attended(const std::string& name) = 0;

    [[nodiscard]] virtual std::vector<Finding> diagnose() = 0;
};

}  // namespace holdfast::detail
