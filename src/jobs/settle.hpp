#pragma once

// What becomes of a job once its handler has returned. Pure: the store applies the answer.

#include <holdfast/jobs/worker.hpp>

#include "jobs/session.hpp"

namespace holdfast::detail {

/// A run of a job that has ended.
struct Attempt {
    const JobOptions& job;
    const WorkerOptions& worker;
    /// From 1, since the job was added or an operator retried it.
    std::uint32_t number = 1;
    std::uint32_t postponements = 0;
    StopReason stop = StopReason::none;

    [[nodiscard]] Retention keep_completed() const {
        return job.keep_completed.value_or(worker.keep_completed);
    }
    [[nodiscard]] Retention keep_failed() const { return job.keep_failed.value_or(worker.keep_failed); }
};

/// `random` is in [0, 1).
[[nodiscard]] Settlement settle_failure(const Attempt& attempt, const Error& error, double random);

/// Which other jobs `error` holds up, given the same `random`.
[[nodiscard]] std::optional<Holdup> holdup_for(const Attempt& attempt, const Error& error, double random);

/// Why the store refused a write.
[[nodiscard]] Error write_error(WriteStatus status);

}  // namespace holdfast::detail
