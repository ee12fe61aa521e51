#include "store/sqlite/database.hpp"

#include <cerrno>
#include <system_error>
#include <thread>

#include <fmt/core.h>

#include <holdfast/core/log.hpp>

namespace holdfast::detail::sqlite {
namespace {

constexpr std::string_view locked_message =
    "another process holds the store's write lock; if it is stopped, resume or kill it";

}  // namespace

bool Rows::next() {
    column_ = 0;
    const int code = sqlite3_step(statement_);
    if (code != SQLITE_ROW && code != SQLITE_DONE) {
        database_.raise(code);
    }
    return code == SQLITE_ROW;
}

Database::Database(const std::string& path, Duration patience) : path_(path), patience_(patience) {
    sqlite3* connection = nullptr;
    const int code =
        sqlite3_open_v2(path.c_str(), &connection,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE, nullptr);
    connection_.reset(connection);
    require(code);
    sqlite3_busy_handler(
        connection,
        [](void* self, int tries) { return static_cast<Database*>(self)->wait_for_lock(tries) ? 1 : 0; },
        this);
    rollback_ = prepared("ROLLBACK");
}

bool Database::wait_for_lock(int tries) {
    using namespace std::chrono_literals;
    const SteadyTime now = std::chrono::steady_clock::now();
    if (tries == 0) {
        waiting_since_ = now;
        wait_reported_ = false;
    }
    const auto waited = now - waiting_since_;
    if (waited > 2s && !std::exchange(wait_reported_, true)) {
        log(LogLevel::warning, locked_message, {{"store", path_}});
    }
    // A busy worker lets go of the lock for moments only. SQLite's own waits, of up to 100 ms, would miss
    // them.
    std::this_thread::sleep_for(waited < 1s ? std::min(50us * (tries + 1), 500us) : 5ms);
    return waited < patience_;
}

sqlite3_stmt* Database::prepared(const char* sql) {
    if (const auto known = statements_.find(sql); known != statements_.end()) {
        return known->second.get();
    }
    sqlite3_stmt* statement = nullptr;
    require(sqlite3_prepare_v3(handle(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
    return statements_.try_emplace(sql, statement, sqlite3_finalize).first->second.get();
}

void Database::run_script(const std::string& sql) const {
    require(sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::roll_back() noexcept {
    if (sqlite3_get_autocommit(handle()) == 0) {
        sqlite3_step(rollback_);
        sqlite3_reset(rollback_);
    }
}

void Database::raise(int code) const {
    const int recent_error = errno;
    const int primary = code & 0xff;
    const bool from_system = primary == SQLITE_IOERR || primary == SQLITE_CANTOPEN;
    // SQLite does not record the system's error for every failed write.
    const int recorded_error = sqlite3_system_errno(handle());
    const int cause = recorded_error != 0 ? recorded_error : recent_error;
    Error error = Error::permanent(sqlite3_errmsg(handle()));
    if (primary == SQLITE_BUSY || primary == SQLITE_PROTOCOL) {
        error = Error::timed_out(std::string(locked_message));
    } else if (primary == SQLITE_NOTADB) {
        error = Error::invalid_input("the file is not a Holdfast store");
    } else if (code == SQLITE_IOERR_FSYNC) {
        error = Error::unknown_outcome("the disk could not confirm the last write");
    } else if (primary == SQLITE_FULL ||
               (from_system && (cause == ENOSPC || cause == EDQUOT || cause == EFBIG))) {
        error = {.message = "the disk is full, or a limit on its use is reached",
                 .code = ErrorCode::store_full};
    } else if (from_system && cause != 0) {
        error.message += fmt::format(" ({})", std::generic_category().message(cause));
    }
    throw BadResult(error.within(path_));
}

Scope::Scope(Database& database, Kind kind) : database_(database) {
    database.execute(kind == Kind::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

void Scope::commit() {
    database_.execute("COMMIT");
}

}  // namespace holdfast::detail::sqlite
