#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <sqlite3.h>

#include "core/mutex.hpp"

namespace holdfast::testing {

/// While it exists, SQLite reaches its files through it. It knows what has been synced, and so what a loss of
/// power could leave of them. One at a time.
class ForgetfulDisk {
public:
    enum class Moment { write, log_restart, sync_of_log, sync_of_database };
    /// Called before each write and sync, with no other under way. It may call `save_survivors`.
    using Watcher = std::function<void(Moment)>;

    explicit ForgetfulDisk(Watcher watcher);
    ForgetfulDisk(const ForgetfulDisk&) = delete;
    ForgetfulDisk& operator=(const ForgetfulDisk&) = delete;
    ~ForgetfulDisk();

    /// Writes into `folder` what was synced, and each sector that was written since with the chance `luck`.
    void save_survivors(const std::filesystem::path& folder, double luck, std::mt19937_64& random) const;

private:
    /// With no bytes, it cuts the file at `offset`.
    struct Change {
        std::size_t offset;
        std::string bytes;

        void apply_to(std::string& content) const;
    };
    struct Content {
        std::string synced;
        std::vector<Change> unsynced;
    };
    struct OpenFile {
        std::string name;
        const sqlite3_io_methods* real;
        sqlite3_io_methods methods;
    };

    void watch(sqlite3_file* file, const char* path);

    static inline ForgetfulDisk* instance = nullptr;
    Watcher watcher_;
    sqlite3_vfs* real_ = sqlite3_vfs_find(nullptr);
    sqlite3_vfs vfs_ = *real_;
    Mutex mutex_;
    std::map<sqlite3_file*, OpenFile> open_;
    std::map<std::string, Content> files_;
};

}  // namespace holdfast::testing
