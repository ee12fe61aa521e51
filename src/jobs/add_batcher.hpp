#pragma once

#include <deque>
#include <future>

#include "core/mutex.hpp"
#include "jobs/store.hpp"

namespace holdfast::detail {

/// Lets concurrent single adds share a commit. There is no timer: a caller that finds no commit under way
/// makes one at once, with whatever has gathered.
class AddBatcher {
public:
    /// During an outage it waits until `deadline`, unless too much is waiting already.
    [[nodiscard]] Result<std::string> add(Store& store, NewJob job, SteadyTime deadline);

private:
    struct Caller {
        NewJob& job;
        SteadyTime deadline;
        std::optional<Result<std::string>> answer{};
        /// Set when it has its answer, or else when it is this caller's turn to commit.
        std::promise<void> woken{};
    };

    [[nodiscard]] Result<std::string> wait_in_line(Store& store, NewJob& job, SteadyTime deadline);
    void commit_waiting(Store& store);

    Mutex mutex_;
    /// The first one is committing.
    std::deque<Caller*> waiting_ HOLDFAST_GUARDED_BY(mutex_);
    std::size_t waiting_bytes_ HOLDFAST_GUARDED_BY(mutex_) = 0;
};

}  // namespace holdfast::detail
