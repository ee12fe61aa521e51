#pragma once

#include <string>

#include "store/sqlite/database.hpp"

namespace holdfast::detail::sqlite {

/// SQLite writes each page of its log with two system calls. This joins a transaction's into a few.
///
/// What it holds back goes to the file before a sync, and so before any commit counts, and before the
/// connection gives up a lock, and so before another can write there.
class GatheredLog {
public:
    GatheredLog() = default;
    GatheredLog(const GatheredLog&) = delete;
    GatheredLog& operator=(const GatheredLog&) = delete;
    ~GatheredLog() = default;

    /// `database` is in WAL mode and syncs its commits. This must outlive it.
    void attach(Database& database);

private:
    /// Stands in for the methods of one of SQLite's files.
    struct Methods : sqlite3_io_methods {
        const sqlite3_io_methods* real;
        GatheredLog* owner;

        static const Methods& of(sqlite3_file* file) { return static_cast<const Methods&>(*file->pMethods); }
    };

    void intercept(sqlite3_file* file, Methods& methods);
    /// These return SQLite's codes.
    [[nodiscard]] int write(std::string_view bytes, sqlite3_int64 offset);
    [[nodiscard]] int flush();
    [[nodiscard]] int flush_for_sync();

    Methods of_database_{};
    Methods of_log_{};
    sqlite3_file* log_ = nullptr;
    std::string held_;
    sqlite3_int64 held_at_ = 0;
    std::size_t unsynced_ = 0;
    sqlite3_int64 known_size_ = 0;
};

}  // namespace holdfast::detail::sqlite
