#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <holdfast/core/result.hpp>
#include <holdfast/jobs/records.hpp>
#include <holdfast/jobs/schedule.hpp>
#include <holdfast/jobs/spec.hpp>

namespace holdfast {

class Client;
namespace detail {
class QueueState;
}

/// A handle on one queue: cheap to copy, safe to share among threads, and it keeps its store open.
/// Calls that name a job fail with `not_found` if there is none.
class Queue {
public:
    [[nodiscard]] const std::string& name() const;
    [[nodiscard]] Client client() const;

    /// Returns once the store has the job, with its id; for a duplicate, with the id of the job that was
    /// kept. Calls from several threads share commits.
    [[nodiscard]] Result<std::string> add(JobSpec job) const;
    /// Adds nothing if any job is invalid. Otherwise it commits them in order, 1,000 at a time, and an error
    /// says how many were stored.
    [[nodiscard]] Result<std::vector<std::string>> add_bulk(std::span<const JobSpec> jobs) const;
    /// As `add_bulk`, with the ids in the order root, first child, its children, second child, and so on.
    /// If the root has an id, adding the flow again adds only what an interruption left out.
    [[nodiscard]] Result<std::vector<std::string>> add_flow(const Flow& flow) const;

    /// The job's result, once it has one. Fails with `job_failed` and its reason, or with `timed_out`.
    [[nodiscard]] Result<std::string> wait_for_result(const std::string& id, Duration timeout) const;

    [[nodiscard]] Result<QueueStatus> status() const;
    [[nodiscard]] Result<JobRecord> get(const std::string& id) const;
    [[nodiscard]] Result<std::vector<JobRecord>> list(const JobQuery& query) const;
    /// Visits every job that `query` leads to, a page at a time, until `visit` returns false.
    [[nodiscard]] Result<> for_each(JobQuery query, const std::function<bool(const JobRecord&)>& visit) const;
    [[nodiscard]] Result<JobHistory> history(const std::string& id) const;
    [[nodiscard]] Result<std::vector<Child>> children(const std::string& id) const;
    /// A piece that the job's last run gave to `Job::append_output`, counting from zero.
    [[nodiscard]] Result<std::string> output(const std::string& id, std::uint64_t piece) const;

    /// The position after the newest event, for reading only what happens from now on.
    [[nodiscard]] Result<std::string> event_position() const;
    /// The events after `position` (empty: from the oldest that is kept). If there are none yet, it waits up
    /// to `wait` for some.
    [[nodiscard]] Result<EventPage> events(const std::string& position, Duration wait = {}) const;

    /// Running jobs finish; no worker claims another until `resume`.
    [[nodiscard]] Result<> pause() const;
    [[nodiscard]] Result<> resume() const;
    /// Limits on all workers together. Zero removes one.
    [[nodiscard]] Result<> set_concurrency(std::uint32_t limit) const;
    [[nodiscard]] Result<> set_rate(QueueRate rate) const;

    /// Fails the job and its unfinished descendants, as "cancelled". One that is running is told to stop, and
    /// fails when its handler returns.
    [[nodiscard]] Result<> cancel(const std::string& id) const;
    /// Gives a failed job its full attempts and crash budget again. It keeps its checkpoint.
    [[nodiscard]] Result<> retry(const std::string& id) const;
    /// Retries the jobs that are failed now, and returns how many.
    [[nodiscard]] Result<std::uint64_t> retry_all() const;
    /// Deletes a job that is not running, and those of its unfinished descendants that are not.
    [[nodiscard]] Result<> remove(const std::string& id) const;
    /// Deletes the jobs in `state` that finished (or, if unfinished, were added) `age` ago or more, and
    /// returns how many. A schedule's next turn stays.
    [[nodiscard]] Result<std::uint64_t> clean(JobState state, Duration age = {}) const;
    /// Deletes the queue with all that it holds. Workers lose the jobs that they are running.
    [[nodiscard]] Result<> destroy() const;

    /// Creates or replaces a schedule. With the same rule as before it keeps its next turn's time, so a
    /// program may call this at every start.
    [[nodiscard]] Result<Schedule> set_schedule(const std::string& id, const ScheduleRule& rule,
                                                JobSpec job) const;
    [[nodiscard]] Result<> remove_schedule(const std::string& id) const;
    [[nodiscard]] Result<std::vector<Schedule>> schedules() const;

    /// For Holdfast's own modules.
    [[nodiscard]] detail::QueueState& state() const { return *state_; }

private:
    friend class Client;
    explicit Queue(std::shared_ptr<detail::QueueState> state) : state_(std::move(state)) {}

    std::shared_ptr<detail::QueueState> state_;
};

}  // namespace holdfast
