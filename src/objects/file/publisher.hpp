#pragma once

#include <future>
#include <map>

#include "core/mutex.hpp"
#include "objects/file/draft.hpp"

namespace holdfast::objects {

/// Publishes drafts as `Draft::publish` does, but those that are ready at about the same time share two syncs
/// of their file system, in place of several syncs each. A lone writer never waits for company. Thread-safe.
class Publisher {
public:
    [[nodiscard]] Result<std::string> publish(const Draft& draft, const Write& write);

private:
    struct Entry {
        const Draft& draft;
        const Write& write;
        Result<std::string> version{};
    };

    /// The thread of its first entry publishes it.
    struct Batch {
        std::vector<Entry*> entries{};
        std::promise<void> published{};
        const std::shared_future<void> done = published.get_future();
    };

    struct Disk {
        /// The batch that takes entries, if there is one.
        std::shared_ptr<Batch> open{};
        /// The size of the batch that is being published, if there is one.
        std::size_t publishing = 0;
        /// The most writers that have lately been here at once.
        std::size_t crowd = 0;
        /// A sync also waits for other programs' writes. After a slow one, files are synced singly for a
        /// while.
        SteadyTime slow_until{};
        Condition changed{};

        [[nodiscard]] bool has_enough() const { return open->entries.size() >= crowd / 2; }
    };

    /// The batch that `entry` is now in, and whether it is the first. No batch if it is to be synced singly.
    [[nodiscard]] std::pair<std::shared_ptr<Batch>, bool> join(std::uint64_t id, Entry& entry);
    void lead(std::uint64_t id, const Batch& batch);
    static void publish_all(std::span<Entry* const> entries);

    Mutex mutex_;
    std::map<std::uint64_t, Disk> disks_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::objects
