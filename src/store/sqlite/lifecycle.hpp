#pragma once

// How a job comes into the store, ends, and leaves it.

#include "jobs/new_job.hpp"
#include "store/sqlite/job_row.hpp"

namespace holdfast::detail::sqlite {

/// For a schedule's next turn.
struct Turn {
    std::string_view schedule;
    WallTime due;
};

/// Returns its id, or that of the job that was kept instead. `parent` is the row of `job.parent`, which the
/// caller saves.
std::string add_job(Transaction& tx, const NewJob& job, JobRow* parent = nullptr,
                    std::optional<Turn> turn = {});

/// As `Store::add`.
[[nodiscard]] std::vector<std::string> add_jobs(Transaction& tx, std::span<const NewJob> jobs);

/// These two save the job.
void complete_job(Transaction& tx, JobRow& job, std::string_view result);
void fail_job(Transaction& tx, JobRow& job, std::string reason);

/// Notes a failed attempt.
void record_failure(Transaction& tx, JobRow& job, std::string reason);

/// A job that retention removes leaves its deduplication id to expire, and only `by_operator` emits an event.
enum class Removal { by_operator, by_cleaning, by_retention };
void remove_job(Transaction& tx, const JobRow& job, Removal removal = Removal::by_operator);

/// Removes up to 1,000 of the oldest jobs in `state` that `keep` does not cover.
void apply_retention(Transaction& tx, QueueRow& queue, JobState state, const Retention& keep);

}  // namespace holdfast::detail::sqlite
