#pragma once

#include <map>

#include "core/mutex.hpp"
#include "objects/file/draft.hpp"

namespace holdfast::objects {

/// Publishes drafts as `Draft::publish` does, but those that are ready at the same time share two syncs of
/// their file system, in place of several syncs each. Thread-safe. No timer gathers a batch.
class Publisher {
public:
    [[nodiscard]] Result<std::string> publish(const Draft& draft, const Write& write);

private:
    struct Entry {
        const Draft& draft;
        const Write& write;
        Result<std::string> version{};
        Condition turn{};
        bool done = false;
    };

    struct Disk {
        std::vector<Entry*> waiting{};
        bool busy = false;
        /// A sync also waits for other programs' writes. After a slow one, files are synced singly for a
        /// while.
        SteadyTime slow_until{};
    };

    void lead(Disk& disk) HOLDFAST_REQUIRES(mutex_);
    static void publish_together(std::span<Entry* const> batch);

    Mutex mutex_;
    std::map<std::uint64_t, Disk> disks_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::objects
