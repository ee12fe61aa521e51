#pragma once

// The three kinds of job that a transfer is made of.

#include <holdfast/jobs/handler.hpp>

#include "transfer/caller.hpp"
#include "transfer/registry.hpp"

namespace holdfast::transfer {

inline constexpr std::string_view listing_job = "list";
inline constexpr std::string_view object_job = "object";
inline constexpr std::string_view chunk_job = "chunk";

/// Counts this process's running jobs, so that the listing need not poll while there are some. Thread-safe.
class Activity {
public:
    void begin();
    void end();
    /// Returns once a job has ended and left none running, or `limit` has passed. True for the former.
    bool wait_for_lull(Duration limit, const std::stop_token& stop);

private:
    Mutex mutex_;
    Condition lull_;
    std::size_t running_ HOLDFAST_GUARDED_BY(mutex_) = 0;
    bool ended_ HOLDFAST_GUARDED_BY(mutex_) = false;
};

/// One process's run of one transfer.
struct Work {
    Context& context;
    const Client client;
    const Registration registration;
    const Queues queues;
    const std::string run_id;
    Activity activity{};

    /// The job for `task`, in the queue for its size.
    [[nodiscard]] FollowUp job_for(const Task& task) const;
};

/// Lists both sides, adds the objects' jobs, turns finished jobs into counters, and ends the transfer.
[[nodiscard]] JobResult run_listing(Work& work, Job& job);
/// Copies a small object, or is the parent of a large one's chunks.
[[nodiscard]] JobResult run_object(Work& work, Job& job);
[[nodiscard]] JobResult run_chunk(Work& work, Job& job);

}  // namespace holdfast::transfer
