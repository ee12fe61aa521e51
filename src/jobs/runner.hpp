#pragma once

#include <span>

#include "jobs/running_job.hpp"

namespace holdfast::detail {

/// Runs one kind of handler. Thread-safe.
class Runner {
public:
    Runner() = default;
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;
    virtual ~Runner() = default;

    /// Runs the handler, and calls `finish` once on each job.
    virtual void run(std::span<RunningJob* const> jobs) = 0;

    /// The most jobs that `run` takes.
    [[nodiscard]] virtual std::size_t batch_size() const { return 1; }
    /// Whether `run` finishes the jobs before it returns.
    [[nodiscard]] virtual bool blocks() const { return true; }
};

/// Runs it within the job's trace. A throw becomes its result.
[[nodiscard]] JobResult call_handler(const PlainHandler& handler, RunningJob& job);

}  // namespace holdfast::detail
