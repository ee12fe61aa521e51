#include "soak/forgetful_disk.hpp"

#include <fstream>
#include <utility>

namespace holdfast::testing {

void ForgetfulDisk::Change::apply_to(std::string& content) const {
    content.resize(bytes.empty() ? offset : std::max(content.size(), offset + bytes.size()));
    content.replace(offset, bytes.size(), bytes);
}

ForgetfulDisk::ForgetfulDisk(Watcher watcher) : watcher_(std::move(watcher)) {
    instance = this;
    vfs_.zName = "forgetful";
    vfs_.xOpen = [](sqlite3_vfs*, const char* path, sqlite3_file* file, int flags, int* opened_as) {
        const int code = instance->real_->xOpen(instance->real_, path, file, flags, opened_as);
        if (code == SQLITE_OK && path != nullptr) {
            instance->watch(file, path);
        }
        return code;
    };
    vfs_.xDelete = [](sqlite3_vfs*, const char* path, int sync_folder) {
        const Lock lock(instance->mutex_);
        instance->files_.erase(std::filesystem::path(path).filename());
        return instance->real_->xDelete(instance->real_, path, sync_folder);
    };
    sqlite3_vfs_register(&vfs_, 1);
}

ForgetfulDisk::~ForgetfulDisk() {
    sqlite3_vfs_unregister(&vfs_);
    sqlite3_vfs_register(real_, 1);
}

void ForgetfulDisk::watch(sqlite3_file* file, const char* path) {
    const Lock opening(mutex_);
    OpenFile& opened =
        open_[file] = {std::filesystem::path(path).filename(), file->pMethods, *file->pMethods};
    file->pMethods = &opened.methods;
    opened.methods.xWrite = [](sqlite3_file* self, const void* data, int size, sqlite3_int64 offset) {
        const Lock lock(instance->mutex_);
        const OpenFile& own = instance->open_.at(self);
        // The log's header has just been written anew.
        instance->watcher_(own.name.ends_with("-wal") && offset == 32 ? Moment::log_restart : Moment::write);
        constexpr std::size_t sector = 512;
        auto place = static_cast<std::size_t>(offset);
        for (std::string_view rest(static_cast<const char*>(data), static_cast<std::size_t>(size));
             !rest.empty();) {
            const std::string_view piece = rest.substr(0, sector - (place % sector));
            instance->files_[own.name].unsynced.push_back({place, std::string(piece)});
            place += piece.size();
            rest.remove_prefix(piece.size());
        }
        return own.real->xWrite(self, data, size, offset);
    };
    opened.methods.xTruncate = [](sqlite3_file* self, sqlite3_int64 size) {
        const Lock lock(instance->mutex_);
        const OpenFile& own = instance->open_.at(self);
        instance->files_[own.name].unsynced.push_back({static_cast<std::size_t>(size), ""});
        return own.real->xTruncate(self, size);
    };
    opened.methods.xSync = [](sqlite3_file* self, int /*flags*/) {
        const Lock lock(instance->mutex_);
        const std::string& name = instance->open_.at(self).name;
        instance->watcher_(name.ends_with(".db") ? Moment::sync_of_database : Moment::sync_of_log);
        Content& content = instance->files_[name];
        for (const Change& change : std::exchange(content.unsynced, {})) {
            change.apply_to(content.synced);
        }
        return SQLITE_OK;
    };
}

void ForgetfulDisk::save_survivors(const std::filesystem::path& folder, double luck,
                                   std::mt19937_64& random) const {
    for (const auto& [name, content] : files_) {
        std::string bytes = content.synced;
        for (const Change& change : content.unsynced) {
            if (std::bernoulli_distribution(luck)(random)) {
                change.apply_to(bytes);
            }
        }
        std::ofstream(folder / name, std::ios::binary) << bytes;
    }
}

}  // namespace holdfast::testing
