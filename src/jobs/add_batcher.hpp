#pragma once

#include <future>
#include <memory>

#include "core/mutex.hpp"
#include "jobs/store.hpp"

namespace holdfast::detail {

/// Lets concurrent single adds share a commit. There is no timer: the first caller in a batch commits it as
/// soon as the store is free, with whatever has gathered by then.
class AddBatcher {
public:
    /// During an outage it waits until `deadline`, unless too much is waiting already.
    [[nodiscard]] Result<std::string> add(Store& store, NewJob job, SteadyTime deadline);

private:
    struct Batch {
        std::vector<NewJob> jobs;
        std::size_t bytes = 0;
        /// The earliest of its callers'.
        SteadyTime deadline = SteadyTime::max();
        Result<std::vector<std::string>> ids;
        /// One signal wakes all of its callers.
        std::promise<void> committed;
        std::shared_future<void> done = committed.get_future();
    };

    /// After an error, `job` is as it was.
    [[nodiscard]] Result<std::string> join_batch(Store& store, NewJob& job, SteadyTime deadline);
    void commit(Store& store, Batch& batch) HOLDFAST_REQUIRES(mutex_);

    Mutex mutex_;
    Condition turn_;
    /// The batch that still takes jobs, if any.
    std::shared_ptr<Batch> gathering_ HOLDFAST_GUARDED_BY(mutex_);
    /// Batches commit in the order of their tickets.
    std::uint64_t tickets_ HOLDFAST_GUARDED_BY(mutex_) = 0;
    std::uint64_t committed_ HOLDFAST_GUARDED_BY(mutex_) = 0;
    std::size_t waiting_jobs_ HOLDFAST_GUARDED_BY(mutex_) = 0;
    std::size_t waiting_bytes_ HOLDFAST_GUARDED_BY(mutex_) = 0;
};

}  // namespace holdfast::detail
