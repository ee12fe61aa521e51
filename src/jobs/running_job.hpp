#pragma once

#include <atomic>
#include <list>
#include <memory>

#include "core/thrown.hpp"
#include "jobs/settle.hpp"

namespace holdfast::detail {

class RunningJob;

/// Hears what became of a write: `lost` also if the worker ends first. The write is its to take apart.
using WriteDone = std::function<void(WriteStatus, JobWrite&)>;

/// The engine, as one of its jobs sees it.
class JobHost {
public:
    JobHost() = default;
    JobHost(const JobHost&) = delete;
    JobHost& operator=(const JobHost&) = delete;
    virtual ~JobHost() = default;

    [[nodiscard]] virtual const WorkerOptions& options() const = 0;
    [[nodiscard]] virtual bool shutting_down() const = 0;
    [[nodiscard]] virtual int liveness_descriptor() const = 0;
    /// Fires just before the jobs that outlast the grace period are handed back.
    [[nodiscard]] virtual std::stop_token abandon_token() const = 0;

    /// Stops the job for `timeout` once that has passed.
    virtual void limit_time(RunningJob& job, Duration timeout) = 0;
    /// Sends a write. With `wait`, it returns only after `done` has.
    virtual void write(RunningJob& job, Changes changes, WriteDone done, bool wait) = 0;
    /// The job's handler has returned. The job may be gone by the time that this returns.
    virtual void settle(RunningJob& job, JobWrite write) = 0;
};

/// A job from its claim until its handler has returned and its result is stored.
class RunningJob final : public Job, public std::enable_shared_from_this<RunningJob> {
public:
    RunningJob(JobHost& host, const Queue& queue, Claim claim)
        : host_(host), queue_(queue), claim_(std::move(claim)) {}

    /// Gets the job ready for its handler. If it returns false the handler must not run, and the job may be
    /// gone.
    [[nodiscard]] bool begin();
    /// Takes the handler's result. The job may be gone by the time that this returns.
    void finish(JobResult result);
    /// What to write instead, after the store refused the job's settlement.
    [[nodiscard]] JobWrite settle_again(WriteStatus status, JobWrite refused) const;

    /// Fires the tokens, which runs handlers' callbacks: hold no lock. `abort` is implied unless it is a
    /// shutdown.
    void stop(StopReason reason, bool abort = false);

    /// The work had ended by the time that its timeout was noticed, so its own outcome stands.
    void disregard_timeout() { in_time_ = true; }

    [[nodiscard]] const Lease& lease() const { return claim_.lease; }
    [[nodiscard]] bool is_aborted() const { return abort_.stop_requested(); }
    [[nodiscard]] bool alone() const { return claim_.alone; }
    [[nodiscard]] TraceScope trace_scope() const {
        return TraceScope(options_.trace, {.queue = queue_.name(), .job = id(), .tenant = options_.tenant});
    }
    [[nodiscard]] const JobHost& host() const { return host_; }

    [[nodiscard]] const Queue& queue() const override { return queue_; }
    [[nodiscard]] const std::string& id() const override { return claim_.lease.id; }
    [[nodiscard]] const std::string& name() const override { return claim_.name; }
    [[nodiscard]] const std::string& data() const override { return claim_.data; }
    [[nodiscard]] const JobOptions& options() const override { return options_; }
    [[nodiscard]] std::uint32_t attempt() const override { return claim_.attempts_made + 1; }
    [[nodiscard]] bool last_attempt() const override { return this_attempt().number >= options_.attempts; }
    [[nodiscard]] const std::optional<std::string>& last_checkpoint() const override {
        return claim_.checkpoint;
    }
    [[nodiscard]] const std::optional<std::string>& cursor() const override { return claim_.cursor; }
    [[nodiscard]] Result<> commit(Commit changes) override;
    void start_commit(Commit changes, std::function<void(Result<>)> done) override;
    void commit_with_result(Commit changes) override;
    [[nodiscard]] Result<> append_output(std::string piece) override;
    [[nodiscard]] JobResult postpone(Duration delay) override;
    [[nodiscard]] JobResult wait_for_children() override;
    [[nodiscard]] std::stop_token stop_token() const override { return stop_.get_token(); }
    [[nodiscard]] std::stop_token abort_token() const override { return abort_.get_token(); }
    [[nodiscard]] StopReason stop_reason() const override;

    /// The ledger's notes on the job, under the engine's lock.
    struct Entry {
        std::list<std::shared_ptr<RunningJob>>::iterator place{};
        SteadyTime claimed_at{};
        SteadyTime renewed_at{};
        /// When its handler was first told to give up.
        SteadyTime aborted_at = SteadyTime::max();
        std::optional<SteadyTime> deadline{};
        /// `settling`: the last write is on its way. `released`: the store no longer has it as this worker's.
        enum class Hold { held, settling, released } hold = Hold::held;
        bool handler_returned = false;
    } entry;

private:
    [[nodiscard]] Result<> get_ready();
    [[nodiscard]] Attempt this_attempt() const;
    [[nodiscard]] Result<JobWrite> settle_success(std::string result);
    void send(Commit commit, std::function<void(Result<>)> done, bool wait);
    void remember(Changes& stored);

    JobHost& host_;
    const Queue& queue_;
    Claim claim_;
    JobOptions options_;
    std::vector<AfterHandler> after_;
    std::unique_ptr<Commit> with_result_;
    /// Set if the handler asked to run again.
    std::optional<Settlement> rerun_;
    std::vector<std::string> unsent_output_;
    std::size_t unsent_bytes_ = 0;
    std::atomic<bool> in_time_ = false;
    std::stop_source stop_;
    std::stop_source abort_;
    std::atomic<StopReason> stop_reason_ = StopReason::none;
};

/// Inside a `catch`: the Error that stands for what a handler threw.
[[nodiscard]] inline Error current_error() {
    return error_of_throw(ErrorKind::transient);
}

}  // namespace holdfast::detail
