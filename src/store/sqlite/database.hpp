#pragma once

// A thin layer on SQLite's C API. Inside this store errors travel as BadResult, up to the edge of a
// transaction.

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include <sqlite3.h>

#include <holdfast/core/result.hpp>

namespace holdfast::detail::sqlite {

/// Binds as a blob, where a string binds as text.
struct Bytes {
    std::string_view bytes;
};

class Database;

/// The rows of a running statement. What is bound to it must outlive it.
class Rows {
public:
    Rows(Database& database, sqlite3_stmt* statement) : database_(database), statement_(statement) {}
    Rows(Rows&& other) noexcept
        : database_(other.database_), statement_(std::exchange(other.statement_, nullptr)) {}
    Rows& operator=(Rows&&) = delete;
    ~Rows() { sqlite3_reset(statement_); }

    /// Moves to the next row; false at the end.
    [[nodiscard]] bool next();

    /// Reads the row's next columns into `values`. A NULL is an empty optional, or else zero or an empty
    /// string.
    template <class... Values>
    void read(Values&... values) {
        (take(sqlite3_column_value(statement_, column_++), values), ...);
    }

    template <class... Values>
    [[nodiscard]] bool next(Values&... values) {
        const bool found = next();
        if (found) {
            read(values...);
        }
        return found;
    }

private:
    template <class T>
        requires std::integral<T> || std::is_enum_v<T>
    static void take(sqlite3_value* column, T& value) {
        value = static_cast<T>(sqlite3_value_int64(column));
    }
    static void take(sqlite3_value* column, Duration& value) {
        value = Duration{sqlite3_value_int64(column)};
    }
    static void take(sqlite3_value* column, WallTime& value) {
        value = WallTime{Duration{sqlite3_value_int64(column)}};
    }
    static void take(sqlite3_value* column, std::string& value) {
        const auto* bytes = static_cast<const char*>(sqlite3_value_blob(column));
        value.assign(bytes ? bytes : "", static_cast<std::size_t>(sqlite3_value_bytes(column)));
    }
    template <class T>
    static void take(sqlite3_value* column, std::optional<T>& value) {
        if (sqlite3_value_type(column) == SQLITE_NULL) {
            value.reset();
        } else {
            take(column, value.emplace());
        }
    }

    Database& database_;
    sqlite3_stmt* statement_;
    int column_ = 0;
};

/// One connection, for one thread at a time. `sql` is always a constant: it is prepared once, and known by
/// its address. A statement cannot run again while its rows are being read.
class Database {
public:
    /// The file must exist. A write waits up to `patience` for another process's to end.
    Database(const std::string& path, Duration patience);
    Database(const Database&) = delete;
    Database& operator=(const Database&) = delete;
    ~Database() = default;

    template <class... Arguments>
    [[nodiscard]] Rows query(const char* sql, const Arguments&... arguments) {
        sqlite3_stmt* statement = prepared(sql);
        [[maybe_unused]] int index = 0;
        (require(bind(statement, ++index, arguments)), ...);
        return {*this, statement};
    }

    /// Returns how many rows it changed.
    template <class... Arguments>
    std::int64_t execute(const char* sql, const Arguments&... arguments) {
        for (Rows rows = query(sql, arguments...); rows.next();) {
        }
        return sqlite3_changes64(handle());
    }

    /// The first column of the first row, unless there is none or it is NULL.
    template <class T, class... Arguments>
    [[nodiscard]] std::optional<T> value(const char* sql, const Arguments&... arguments) {
        std::optional<T> first;
        return query(sql, arguments...).next(first) ? first : std::nullopt;
    }

    /// Runs several statements, preparing them anew.
    void run_script(const std::string& sql) const;

    /// Ends the open transaction, if there is one.
    void roll_back() noexcept;

    /// Throws unless `code` is SQLITE_OK.
    void require(int code) const {
        if (code != SQLITE_OK) {
            raise(code);
        }
    }
    [[noreturn]] void raise(int code) const;

    void set_patience(Duration patience) { patience_ = patience; }

    [[nodiscard]] sqlite3* handle() const { return connection_.get(); }
    [[nodiscard]] const std::string& path() const { return path_; }

private:
    template <class T>
        requires std::integral<T> || std::is_enum_v<T>
    static int bind(sqlite3_stmt* statement, int index, T value) {
        return sqlite3_bind_int64(statement, index, static_cast<sqlite3_int64>(value));
    }
    static int bind(sqlite3_stmt* statement, int index, Duration value) {
        return bind(statement, index, value.count());
    }
    static int bind(sqlite3_stmt* statement, int index, WallTime value) {
        return bind(statement, index, value.time_since_epoch());
    }
    static int bind(sqlite3_stmt* statement, int index, std::string_view text) {
        return sqlite3_bind_text64(statement, index, text.empty() ? "" : text.data(), text.size(),
                                   SQLITE_STATIC, SQLITE_UTF8);
    }
    static int bind(sqlite3_stmt* statement, int index, Bytes blob) {
        return sqlite3_bind_blob64(statement, index, blob.bytes.empty() ? "" : blob.bytes.data(),
                                   blob.bytes.size(), SQLITE_STATIC);
    }
    template <class T>
    static int bind(sqlite3_stmt* statement, int index, const std::optional<T>& value) {
        return value ? bind(statement, index, *value) : sqlite3_bind_null(statement, index);
    }

    [[nodiscard]] sqlite3_stmt* prepared(const char* sql);
    [[nodiscard]] bool wait_for_lock(int tries);

    std::string path_;
    Duration patience_;
    SteadyTime waiting_since_;
    bool wait_reported_ = false;
    std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> connection_{nullptr, sqlite3_close_v2};
    std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>> statements_;
    sqlite3_stmt* rollback_ = nullptr;
};

/// An open transaction, rolled back unless it is committed.
class Scope {
public:
    enum class Kind { read, write };

    Scope(Database& database, Kind kind);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { database_.roll_back(); }

    void commit();

private:
    Database& database_;
};

/// `text` for a column where NULL stands for "none".
[[nodiscard]] inline std::optional<std::string_view> null_if_empty(std::string_view text) {
    return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace holdfast::detail::sqlite
