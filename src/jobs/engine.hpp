#pragma once

#include <future>
#include <thread>

#include "core/mutex.hpp"
#include "jobs/ledger.hpp"
#include "jobs/runner.hpp"

namespace holdfast::detail {

/// The threads of one run of a worker.
///
/// A pool thread runs a claimed job if there is one, and otherwise makes the store call itself, so that no
/// job passes between threads. Whoever leaves work behind wakes one more thread. The pool has a thread more
/// than there are slots, so handlers never delay a renewal. One further thread waits for news
/// of work, one finds out whether the queues are empty if the run is to end then, and the caller of `run`
/// keeps time.
class Engine final : public JobHost {
public:
    Engine(std::vector<Queue> queues, Handler handler, WorkerOptions options,
           std::unique_ptr<Session> session);
    /// Waits for the handlers that are still running.
    ~Engine() override;

    /// Call it once.
    [[nodiscard]] Result<WorkSummary> run(const Shutdown& shutdown, bool until_empty);
    /// Whether destroying it would not have to wait.
    [[nodiscard]] bool at_rest();

    [[nodiscard]] const WorkerOptions& options() const override { return options_; }
    [[nodiscard]] bool shutting_down() const override { return shutdown_.begin.stop_requested(); }
    [[nodiscard]] int liveness_descriptor() const override { return session_->liveness_descriptor(); }
    [[nodiscard]] std::stop_token abandon_token() const override { return abandon_.get_token(); }
    void limit_time(RunningJob& job, Duration timeout) override;
    void write(RunningJob& job, Changes changes, WriteDone done, bool wait) override;
    void settle(RunningJob& job, JobWrite write) override;

private:
    /// Its end wakes all the handlers that wait for one exchange, with one signal and without the lock.
    struct Signal {
        std::promise<void> promise;
        std::shared_future<void> ended;

        Signal() : ended(promise.get_future()) {}
    };

    // The pool, in engine_pool.cpp.
    void serve();
    void watch(const std::stop_token& stop);
    [[nodiscard]] bool can_exchange() const HOLDFAST_REQUIRES(mutex_);
    void exchange() HOLDFAST_REQUIRES(mutex_);
    /// Makes exchanges until `written`, if it can. Otherwise it returns what to wait for.
    [[nodiscard]] std::optional<std::shared_future<void>> push_write(const std::atomic<bool>& written,
                                                                     std::optional<Signal>& signal)
        HOLDFAST_REQUIRES(mutex_);
    [[nodiscard]] bool worth_retrying(const Error& error) const;
    void wake_if_needed() HOLDFAST_REQUIRES(mutex_);

    // The course of a run, in engine.cpp.
    /// Keeps time until `done`, `deadline` or a fatal error.
    void keep_time(SteadyTime deadline, const std::function<bool()>& done) HOLDFAST_REQUIRES(mutex_);
    void look_for_the_end(const std::stop_token& stop);
    void drain() HOLDFAST_REQUIRES(mutex_);
    void stop_all(bool abort) HOLDFAST_REQUIRES(mutex_);
    void tell_stops() HOLDFAST_REQUIRES(mutex_);

    const std::vector<Queue> queues_;
    const Handler handler_;
    const WorkerOptions options_;
    const std::unique_ptr<Session> session_;
    /// These two are set before any thread starts.
    Shutdown shutdown_;
    bool until_empty_ = false;
    std::stop_source abandon_;
    Vitals vitals_{queues_, options_};

    Mutex mutex_;
    Ledger ledger_ HOLDFAST_GUARDED_BY(mutex_);
    bool exchanging_ HOLDFAST_GUARDED_BY(mutex_) = false;
    std::optional<Signal> this_exchange_ HOLDFAST_GUARDED_BY(mutex_);
    std::optional<Signal> next_exchange_ HOLDFAST_GUARDED_BY(mutex_);
    bool draining_ HOLDFAST_GUARDED_BY(mutex_) = false;
    bool closed_ HOLDFAST_GUARDED_BY(mutex_) = false;
    std::optional<Error> fatal_ HOLDFAST_GUARDED_BY(mutex_);
    /// Why the present exchange is being tried again.
    std::optional<Error> outage_ HOLDFAST_GUARDED_BY(mutex_);
    /// An exchange has left the worker with nothing to do.
    bool went_idle_ HOLDFAST_GUARDED_BY(mutex_) = false;
    WorkSummary ending_ HOLDFAST_GUARDED_BY(mutex_);

    std::vector<std::thread> pool_ HOLDFAST_GUARDED_BY(mutex_);
    std::size_t sleepers_ HOLDFAST_GUARDED_BY(mutex_) = 0;
    /// A pool thread has been woken or started, and has not yet looked for work.
    bool waking_ HOLDFAST_GUARDED_BY(mutex_) = false;
    SteadyTime timekeeper_wakes_at_ HOLDFAST_GUARDED_BY(mutex_);
    Condition pool_wake_;
    Condition timekeeper_wake_;
    Condition watcher_wake_;
    Condition surveyor_wake_;
    Condition closing_;
    std::jthread watcher_;
    std::jthread surveyor_;
};

}  // namespace holdfast::detail
