#pragma once

#include <map>

#include <holdfast/core/deadline.hpp>
#include <holdfast/jobs/queue.hpp>

#include "core/mutex.hpp"

namespace holdfast::detail {

/// Lets the callers that wait for one queue's jobs share one reading of its events. There is no thread: one
/// of the callers reads for all.
class OutcomeWatch {
public:
    /// None if the job has not finished by the deadline.
    [[nodiscard]] std::optional<Result<std::string>> wait(const Queue& queue, const std::string& id,
                                                          const Deadline& deadline);

private:
    struct Waiter {
        /// The reading began after its call did, so no event is out of date for it.
        bool came_first = false;
        /// Events tell the outcome as it happens. The job itself is read at the start, and when they fall
        /// short.
        bool must_look = true;
        std::optional<Event> end;
        bool end_is_current = false;
        std::optional<Error> error;
        Condition wake;
    };

    [[nodiscard]] std::optional<Result<std::string>> follow(const Queue& queue, const std::string& id,
                                                            const Deadline& deadline, Waiter& waiter)
        HOLDFAST_REQUIRES(mutex_);
    void read_events(const Queue& queue, const Deadline& deadline) HOLDFAST_REQUIRES(mutex_);
    void tell(const Event& event) HOLDFAST_REQUIRES(mutex_);

    Mutex mutex_;
    /// By their jobs' ids.
    std::multimap<std::string, Waiter*> waiters_ HOLDFAST_GUARDED_BY(mutex_);
    /// None while nobody waits.
    std::optional<std::string> position_ HOLDFAST_GUARDED_BY(mutex_);
    bool reading_ HOLDFAST_GUARDED_BY(mutex_) = false;
};

}  // namespace holdfast::detail
