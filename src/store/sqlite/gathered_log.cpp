#include "store/sqlite/gathered_log.hpp"

#include <algorithm>

namespace holdfast::detail::sqlite {
namespace {

/// SQLite's own files take less than 128 KiB in one call.
constexpr int longest_write = 124 << 10;

}  // namespace

void GatheredLog::attach(Database& database) {
    // The first read opens the log.
    database.execute("PRAGMA user_version");
    sqlite3_file* file = nullptr;
    database.require(sqlite3_file_control(database.handle(), "main", SQLITE_FCNTL_FILE_POINTER,
                                          static_cast<void*>(&file)));
    database.require(sqlite3_file_control(database.handle(), "main", SQLITE_FCNTL_JOURNAL_POINTER,
                                          static_cast<void*>(&log_)));
    if (log_->pMethods == nullptr) {
        throw BadResult(Error::permanent("SQLite cannot keep a log there").within(database.path()));
    }

    intercept(file, of_database_);
    of_database_.xShmLock = [](sqlite3_file* self, int first, int count, int flags) {
        // Anything still held is from a transaction that was rolled back, so a failure loses nothing.
        std::ignore = Methods::of(self).owner->flush();
        return Methods::of(self).real->xShmLock(self, first, count, flags);
    };

    intercept(log_, of_log_);
    of_log_.xWrite = [](sqlite3_file* self, const void* bytes, int size, sqlite3_int64 offset) {
        return Methods::of(self).owner->write(
            {static_cast<const char*>(bytes), static_cast<std::size_t>(size)}, offset);
    };
    of_log_.xRead = [](sqlite3_file* self, void* bytes, int size, sqlite3_int64 offset) {
        GatheredLog& owner = *Methods::of(self).owner;
        const int code = offset + size > owner.held_at_ ? owner.flush() : SQLITE_OK;
        return code != SQLITE_OK ? code : Methods::of(self).real->xRead(self, bytes, size, offset);
    };
    of_log_.xSync = [](sqlite3_file* self, int flags) {
        const int code = Methods::of(self).owner->flush_for_sync();
        return code != SQLITE_OK ? code : Methods::of(self).real->xSync(self, flags);
    };
    // SQLite asks for the log's size, and cuts it, only after a sync or a change of locks.
}

void GatheredLog::intercept(sqlite3_file* file, Methods& methods) {
    methods = {*file->pMethods, file->pMethods, this};
    file->pMethods = &methods;
}

int GatheredLog::write(std::string_view bytes, sqlite3_int64 offset) {
    if (offset != held_at_ + std::ssize(held_) || held_.size() + bytes.size() > longest_write) {
        if (const int code = flush(); code != SQLITE_OK) {
            return code;
        }
        held_at_ = offset;
    }
    held_.append(bytes);
    unsynced_ += bytes.size();
    return SQLITE_OK;
}

int GatheredLog::flush_for_sync() {
    // If anything is held, this connection has the write lock.
    const bool is_small = std::exchange(unsynced_, 0) < longest_write / 2 && !held_.empty();
    const sqlite3_int64 end = held_at_ + std::ssize(held_);
    const int code = flush();
    // A sync costs about twice as much if the file has grown. So after a few small commits that make it grow,
    // zeros make room for the next ones. A failure here loses nothing.
    if (code == SQLITE_OK && is_small && end > std::max<sqlite3_int64>(known_size_, longest_write) &&
        of_log_.real->xFileSize(log_, &known_size_) == SQLITE_OK && known_size_ == end) {
        const std::string zeros(longest_write, '\0');
        for (int piece = 0; piece < 4; ++piece, known_size_ += longest_write) {
            std::ignore = of_log_.real->xWrite(log_, zeros.data(), longest_write, known_size_);
        }
    }
    return code;
}

int GatheredLog::flush() {
    const int code = held_.empty()
                         ? SQLITE_OK
                         : of_log_.real->xWrite(log_, held_.data(), static_cast<int>(held_.size()), held_at_);
    held_.clear();
    return code;
}

}  // namespace holdfast::detail::sqlite
