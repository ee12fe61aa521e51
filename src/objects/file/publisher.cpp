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

void Publisher::publish_all(std::span<Entry* const> entries) {
    constexpr std::size_t worth_sharing = 3;
    if (entries.size() < worth_sharing) {
        for (Entry* entry : entries) {
            entry->version = entry->draft.publish(entry->write);
        }
        return;
    }
    const int file = entries.front()->draft.file();
    const Result<> written = sync_disk_of(file);
    for (Entry* entry : entries) {
        entry->version = written.and_then([&] { return entry->draft.check_written(); }).and_then([&] {
            return entry->draft.take_name(entry->write);
        });
    }
    if (const Result<> named = sync_disk_of(file); !named) {
        for (Entry* entry : entries) {
            entry->version = fail(named.error());
        }
    }
}

std::pair<std::shared_ptr<Publisher::Batch>, bool> Publisher::join(std::uint64_t id, Entry& entry) {
    const Lock lock(mutex_);
    Disk& disk = disks_[id];
    if (std::chrono::steady_clock::now() < disk.slow_until) {
        return {};
    }
    const bool first = !disk.open;
    if (first) {
        disk.open = std::make_shared<Batch>();
    }
    disk.open->entries.push_back(&entry);
    disk.crowd = std::max(disk.crowd, disk.publishing + disk.open->entries.size());
    if (disk.publishing == 0 && disk.has_enough()) {
        disk.changed.notify_one();
    }
    return {disk.open, first};
}

void Publisher::lead(std::uint64_t id, const Batch& batch) {
    constexpr Duration longest_wait{5};
    constexpr Duration slow{500};
    const SteadyTime latest = std::chrono::steady_clock::now() + longest_wait;
    const Lock lock(mutex_);
    Disk& disk = disks_[id];
    while (disk.publishing > 0) {
        disk.changed.wait(mutex_);
    }
    while (!disk.has_enough() && disk.changed.wait_until(mutex_, latest)) {
    }
    disk.open.reset();
    disk.publishing = batch.entries.size();
    disk.crowd /= disk.publishing == 1 ? 2 : 1;
    const SteadyTime start = std::chrono::steady_clock::now();
    {
        const Unlock unlock(mutex_);
        publish_all(batch.entries);
    }
    if (const SteadyTime end = std::chrono::steady_clock::now(); end - start > slow) {
        disk.slow_until = end + (4 * (end - start));
    }
    disk.publishing = 0;
    disk.changed.notify_one();
}

Result<std::string> Publisher::publish(const Draft& draft, const Write& write) {
    Entry entry{draft, write};
    const auto id = syncable_disk(draft.file());
    const auto [batch, first] = id ? join(*id, entry) : decltype(join(0, entry)){};
    if (!batch) {
        return draft.publish(write);
    }
    if (first) {
        lead(*id, *batch);
        batch->published.set_value();
    }
    batch->done.wait();
    return std::move(entry.version);
}

}  // namespace holdfast::objects
