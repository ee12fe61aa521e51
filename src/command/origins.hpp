#pragma once

#include <map>
#include <memory>

#include <holdfast/jobs/job.hpp>

#include "core/mutex.hpp"

namespace holdfast::command {

/// What a job's idempotency key needs, and only the store knows.
struct Origin {
    std::string store_id;
    WallTime created;
};

/// Reads origins from one store. Nothing is remembered, so that all workers agree even after the store has
/// been emptied; instead, jobs that ask while the store is being read share the next read. Thread-safe.
class Origins {
public:
    [[nodiscard]] Result<Origin> of(const Job& job);

private:
    struct Round;
    struct Line {
        /// Held while the store is read.
        Mutex turn;
        /// The round that still takes jobs, if any. Under `mutex_`.
        std::shared_ptr<Round> gathering;
    };

    Mutex mutex_;
    /// By queue.
    std::map<std::string, Line> lines_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::command
