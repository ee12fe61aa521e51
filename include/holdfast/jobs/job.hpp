#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <holdfast/core/result.hpp>
#include <holdfast/jobs/queue.hpp>

namespace holdfast {

enum class StopReason { none, shutdown, timeout, cancelled, lost };

/// A job that another job adds.
struct FollowUp {
    /// By default the queue of the job that adds it.
    std::string queue{};
    JobSpec job{};
    /// The job that adds it becomes its parent, and cannot complete before it: see `Job::wait_for_children`.
    bool child = false;
};

/// Changes that are stored together or not at all, and only while the job is this worker's.
struct Commit {
    /// The job's place, as text. Every later run of this job gets it.
    std::optional<std::string> checkpoint{};
    /// The partition's place, as text. The commit fails with `conflict` if the cursor has changed since this
    /// job read it; a handler that returns that error runs again from the new cursor, using no attempt.
    std::optional<std::string> cursor{};
    /// At most 1,000.
    std::vector<FollowUp> follow_ups{};
    /// JSON text.
    std::optional<std::string> progress{};
    /// JSON text that replaces the payload.
    std::optional<std::string> data{};
    std::vector<std::string> logs{};
};

/// A claimed job, valid until its handler returns. The calls about stopping are thread-safe; make the others
/// one at a time.
class Job {
public:
    Job() = default;
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    virtual ~Job() = default;

    [[nodiscard]] virtual const Queue& queue() const = 0;
    [[nodiscard]] virtual const std::string& id() const = 0;
    [[nodiscard]] virtual const std::string& name() const = 0;
    /// The payload, as JSON text.
    [[nodiscard]] virtual const std::string& data() const = 0;
    [[nodiscard]] virtual const JobOptions& options() const = 0;
    /// From 1. Crashes, shutdowns and postponements do not count.
    [[nodiscard]] virtual std::uint32_t attempt() const = 0;
    /// Whether a failure now is final.
    [[nodiscard]] virtual bool last_attempt() const = 0;
    [[nodiscard]] virtual const std::optional<std::string>& last_checkpoint() const = 0;
    [[nodiscard]] virtual const std::optional<std::string>& cursor() const = 0;
    [[nodiscard]] Result<std::vector<Child>> children() const { return queue().children(id()); }

    /// Returns once the changes are stored, waiting through an outage. Fails with `job_lost` if the job is no
    /// longer this worker's.
    [[nodiscard]] virtual Result<> commit(Commit changes) = 0;
    /// As `commit`, without waiting. `done` is called once, on any thread, and must neither block nor throw.
    /// The handler must not return before then.
    virtual void start_commit(Commit changes, std::function<void(Result<>)> done) = 0;
    /// Stores the changes together with the result, postponement or wait that the handler returns. If it
    /// returns an error they are dropped. Calls add up.
    virtual void commit_with_result(Commit changes) = 0;

    [[nodiscard]] Result<> checkpoint(std::string value, std::vector<FollowUp> follow_ups = {}) {
        return commit({.checkpoint = std::move(value), .follow_ups = std::move(follow_ups)});
    }
    [[nodiscard]] Result<> report_progress(std::string json) { return commit({.progress = std::move(json)}); }
    [[nodiscard]] Result<> log(std::string line) { return commit({.logs = {std::move(line)}}); }

    /// Adds up to 1 MiB of bytes to this run's output, which may grow as large as the store allows. All of it
    /// is stored by the time that the run ends, however it ends; the next run starts with none.
    [[nodiscard]] virtual Result<> append_output(std::string piece) = 0;

    /// `return job.postpone(5min);` runs the job again later, using no attempt.
    [[nodiscard]] virtual Result<std::string> postpone(Duration delay) = 0;
    /// `return job.wait_for_children();` runs the job again once its children are done, using no attempt.
    [[nodiscard]] virtual Result<std::string> wait_for_children() = 0;

    /// Asks the handler to stop at its next checkpoint. It fires on shutdown, timeout, cancel and loss.
    [[nodiscard]] virtual std::stop_token stop_token() const = 0;
    /// Says that nothing more is worth doing. It fires on timeout, cancel and loss, and when the grace runs
    /// out.
    [[nodiscard]] virtual std::stop_token abort_token() const = 0;
    [[nodiscard]] virtual StopReason stop_reason() const = 0;
    [[nodiscard]] bool stop_requested() const { return stop_reason() != StopReason::none; }
    /// `return job.stopped();` ends a run that stopped before its work was done.
    [[nodiscard]] Result<std::string> stopped() const;
};

}  // namespace holdfast
