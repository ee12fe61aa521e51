#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include <holdfast/core/deadline.hpp>
#include <holdfast/core/result.hpp>
#include <holdfast/postgres/value.hpp>

struct pg_conn;

namespace holdfast::postgres {

/// How a flight of statements ended. Those after one that failed did not run.
struct Flight {
    /// The last statement's rows, or the first error.
    Result<Rows> rows{};
    /// The rows of the statement before the last.
    Rows earlier_rows{};
    /// Empty unless the error is the server's own.
    std::string sqlstate{};
    /// It is not known whether the last statement took effect.
    bool in_doubt = false;
};

/// One libpq connection, on which no call waits past its deadline. One thread uses it at a time.
class Connection {
public:
    enum class Status { idle, in_transaction, aborted, broken };

    /// Blocks for the name lookup, and for up to `timeout`, but at least 2 s, on each address.
    [[nodiscard]] static Result<std::unique_ptr<Connection>> open(const std::string& url, Duration timeout);

    /// Statements are prepared only on a connection that it owns.
    Connection(pg_conn* handle, bool owned) : handle_(handle), owned_(owned) {}
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    /// Sends all of `statements` in one round trip.
    [[nodiscard]] Flight send(std::span<const Statement> statements, const Deadline& deadline);
    [[nodiscard]] Flight send_script(const std::string& sql, const Deadline& deadline);

    [[nodiscard]] Status status() const;
    /// Asks the kernel, not the server, whether the other end has closed. If so, it is `broken`.
    [[nodiscard]] bool has_hung_up();
    /// Makes it `broken`. The server rolls back.
    void abandon();

    /// Waits for a NOTIFY, and consumes all that have come. False if the deadline comes first, or `wake`, a
    /// file descriptor, can be read.
    [[nodiscard]] Result<bool> await_notification(const Deadline& deadline, int wake);

private:
    /// Whether it had to be prepared first.
    [[nodiscard]] Result<bool> enqueue(const Statement& statement);
    /// The next result, or null at the end of a statement's.
    [[nodiscard]] Result<pg_result*> next_result(const Deadline& deadline);
    /// Reads one statement's results into `flight`. False if it failed, or was skipped.
    [[nodiscard]] Result<bool> collect(Flight& flight, bool is_last, const Deadline& deadline);
    [[nodiscard]] Result<> fly(Flight& flight, std::span<const Statement> statements,
                               const Deadline& deadline);
    template <class Exchange>
    [[nodiscard]] Flight without_blocking(Exchange exchange);
    [[nodiscard]] Error lost() const;

    pg_conn* handle_;
    bool owned_;
    bool abandoned_ = false;
    /// Each statement's name, by its SQL.
    std::unordered_map<std::string, std::string> prepared_;
    std::uint64_t names_used_ = 0;
};

}  // namespace holdfast::postgres
