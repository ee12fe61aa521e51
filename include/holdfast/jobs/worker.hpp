#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <holdfast/jobs/handler.hpp>
#include <holdfast/jobs/queue.hpp>
#include <holdfast/jobs/shutdown.hpp>

namespace holdfast {

namespace detail {
class Engine;
}

struct WorkerOptions {
    /// How many jobs it holds at once, from all of its queues. A crash repeats at most this many.
    std::size_t concurrency = 1;
    /// How long a silent worker keeps its jobs. The engine renews it, whatever the handlers do.
    Duration lease = std::chrono::seconds{10};
    /// How long a shutdown waits for handlers before it hands their jobs back.
    Duration grace = std::chrono::seconds{25};
    /// On shutdown, do not ask handlers to stop: let them use the grace period to finish.
    bool finish_on_shutdown = false;
    /// Liveness fails once the engine has stood still for this long, or a handler has ignored its abort
    /// token.
    Duration stuck_after = std::chrono::seconds{60};

    /// A job fails when it has crashed its worker this often with no new checkpoint. It has the worker to
    /// itself for the last time. At least 2; none is no limit.
    std::optional<std::uint32_t> max_crashes = 3;
    /// A job fails when it is `throttled` or `refused` more often than this with no new checkpoint.
    std::uint32_t max_postponements = 1000;

    /// For jobs that have no retention of their own. By default all are kept.
    Retention keep_completed{};
    Retention keep_failed{};
    /// These two take the place of every job's own.
    std::optional<std::uint32_t> attempts{};
    std::optional<Duration> timeout{};

    /// On Redis: keep BullMQ's counts of finished jobs for so many minutes, as its `metrics` option does.
    std::uint32_t bullmq_metric_minutes = 0;

    /// The first is the outermost.
    std::vector<Interceptor> interceptors{};

    /// A run does this first.
    [[nodiscard]] Result<> validate() const;
};

struct WorkSummary {
    std::uint64_t completed = 0;
    /// Jobs that failed for good. After `run_until_empty` it counts those that failed elsewhere meanwhile,
    /// too.
    std::uint64_t failed = 0;
    /// Parents left waiting behind a failed child, or for the rest of a flow whose producer was interrupted.
    std::uint64_t stuck = 0;
    /// The run ended because nothing was left to do, and not by a shutdown.
    bool emptied = false;
};

/// Claims jobs and runs a handler on them. One thread at a time may call it.
///
/// A run waits through an outage of the store. It fails if an option is invalid, if the store is broken, or
/// if it had to end before it could store what became of its jobs; other workers then recover those.
class Worker {
public:
    Worker(Queue queue, Handler handler, WorkerOptions options = {});
    /// Serves the queues in turn from one pool of slots. They must come from one Client.
    Worker(std::vector<Queue> queues, Handler handler, WorkerOptions options = {});
    Worker(Worker&& other) noexcept;
    Worker& operator=(Worker&& other) = delete;
    /// Waits for any handler that is still running although its job was handed back.
    ~Worker();

    /// Works until `shutdown`.
    [[nodiscard]] Result<WorkSummary> run(const Shutdown& shutdown);
    /// Also ends once no job is waiting, delayed or active on any worker and no parent has a live child. It
    /// does not wait for a schedule's next turn, nor for room in a store that is full.
    [[nodiscard]] Result<WorkSummary> run_until_empty(const Shutdown& shutdown = {});

private:
    [[nodiscard]] Result<WorkSummary> work(const Shutdown& shutdown, bool until_empty);

    std::vector<Queue> queues_;
    Handler handler_;
    WorkerOptions options_;
    std::unique_ptr<detail::Engine> engine_;
};

}  // namespace holdfast
