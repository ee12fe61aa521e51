#pragma once

#include <optional>
#include <vector>

#include <holdfast/postgres/pool.hpp>

#include "postgres/connection.hpp"

namespace holdfast::postgres {

/// Gathers statements into flights, and remembers what has doomed the transaction.
class TransactionState {
public:
    /// One of a pool's. Its BEGIN travels with the first statement.
    TransactionState(Connection& connection, const PoolOptions& limits, const TransactionOptions& options);
    /// A borrowed one.
    TransactionState(std::unique_ptr<Connection> connection, Deadline deadline);

    [[nodiscard]] bool is_borrowed() const { return limits_ == nullptr; }
    /// Whether each statement is known to see all that was committed before it.
    [[nodiscard]] bool sees_newest() const { return sees_newest_; }
    [[nodiscard]] const Deadline& deadline() const { return deadline_; }
    [[nodiscard]] const std::string& sqlstate() const { return sqlstate_; }

    /// Adds a statement to the next flight, in a borrowed transaction too.
    [[nodiscard]] Result<> add(Statement statement);
    /// Adds a SELECT that has no FROM and never waits. If it is the first in its flight, the server's
    /// timeouts are set in further columns of it, which saves a statement.
    [[nodiscard]] Result<> add_instant(Statement select);
    /// Sends what was added, if anything, and returns the last statement's rows.
    [[nodiscard]] Result<Rows> flush();
    /// The rows of the statement before that one.
    [[nodiscard]] const Rows& earlier_rows() const { return earlier_rows_; }
    [[nodiscard]] Result<> script(const std::string& sql);

    /// Marks a place to come back to. Nothing may be unsent. The mark travels with the next statement.
    void set_savepoint();
    /// Sends what was added since the newest mark, and forgets the mark.
    [[nodiscard]] Result<> keep_since_savepoint();
    /// Undoes all since the newest mark, a failure included, and forgets the mark.
    [[nodiscard]] Result<> undo_since_savepoint();

    /// Sends what was added and COMMIT, and returns the rows of the statement before that.
    [[nodiscard]] Result<Rows> commit();
    void roll_back();

    /// Why the transaction cannot commit.
    [[nodiscard]] const std::optional<Error>& doom() const { return doom_; }
    /// If the doom was only bad luck: its name. Otherwise empty.
    [[nodiscard]] std::string_view bad_luck() const { return bad_luck_; }

private:
    /// Puts BEGIN and the server's timeouts before what was added, where they are due.
    [[nodiscard]] Result<> prepare_flight();
    [[nodiscard]] Result<Rows> land(Flight flight);
    [[nodiscard]] bool is_savepoint_unsent() const;

    std::unique_ptr<Connection> borrowed_;
    Connection& connection_;
    const PoolOptions* limits_ = nullptr;
    Deadline deadline_;
    bool sees_newest_ = false;
    std::string begin_;
    std::vector<Statement> unsent_;
    bool starts_with_instant_ = false;
    Rows earlier_rows_;
    int savepoints_ = 0;
    Duration statement_timeout_ = max_duration;
    std::optional<Error> doom_;
    std::string_view bad_luck_;
    std::string sqlstate_;
};

}  // namespace holdfast::postgres
