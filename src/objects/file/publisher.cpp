#include "objects/file/publisher.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <bit>
#include <cerrno>

namespace holdfast::objects {
namespace {

/// The id of the file's file system, if that is one whose `syncfs` is as sure as `fsync`. FUSE's is not.
std::optional<std::uint64_t> syncable_disk(int file) {
    struct statfs status{};
    if (::fstatfs(file, &status) != 0 ||
        (status.f_type != EXT4_SUPER_MAGIC && status.f_type != XFS_SUPER_MAGIC &&
         status.f_type != BTRFS_SUPER_MAGIC)) {
        return std::nullopt;
    }
    return std::bit_cast<std::uint64_t>(status.f_fsid);
}

/// It reports any failed write to the file system since `file` was opened.
Result<> sync_disk_of(int file) {
    // Without a journal, ext4's `syncfs` writes its last blocks after it has flushed the disk's cache.
    return ::syncfs(file) == 0 && ::fsync(file) == 0 ? Result<>()
                                                     : fail(file_error("cannot sync the disk", errno));
}

}  // namespace

void Publisher::publish_together(std::span<Entry* const> batch) {
    const int file = batch.front()->draft.file();
    const Result<> written = sync_disk_of(file);
    for (Entry* entry : batch) {
        entry->version = written.and_then([&] { return entry->draft.check_written(); }).and_then([&] {
            return entry->draft.take_name(entry->write);
        });
    }
    if (const Result<> named = sync_disk_of(file); !named) {
        for (Entry* entry : batch) {
            entry->version = fail(named.error());
        }
    }
}

void Publisher::lead(Disk& disk) {
    constexpr std::size_t worth_sharing = 3;
    constexpr std::chrono::milliseconds slow{500};
    const std::vector<Entry*> batch = std::exchange(disk.waiting, {});
    disk.busy = true;
    const SteadyTime start = std::chrono::steady_clock::now();
    {
        const Unlock unlock(mutex_);
        if (batch.size() >= worth_sharing) {
            publish_together(batch);
        } else {
            for (Entry* entry : batch) {
                entry->version = entry->draft.publish(entry->write);
            }
        }
    }
    if (const SteadyTime end = std::chrono::steady_clock::now(); end - start > slow) {
        disk.slow_until = end + 4 * (end - start);
    }
    disk.busy = false;
    for (Entry* entry : batch) {
        entry->done = true;
        entry->turn.notify_one();
    }
    if (!disk.waiting.empty()) {
        disk.waiting.front()->turn.notify_one();
    }
}

Result<std::string> Publisher::publish(const Draft& draft, const Write& write) {
    if (const auto id = syncable_disk(draft.file())) {
        Entry entry{draft, write};
        const Lock lock(mutex_);
        if (Disk& disk = disks_[*id]; std::chrono::steady_clock::now() >= disk.slow_until) {
            disk.waiting.push_back(&entry);
            while (!entry.done && disk.busy) {
                entry.turn.wait(mutex_);
            }
            if (!entry.done) {
                lead(disk);
            }
            return std::move(entry.version);
        }
    }
    return draft.publish(write);
}

}  // namespace holdfast::objects
