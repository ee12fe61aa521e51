#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <holdfast/core/deadline.hpp>
#include <holdfast/core/result.hpp>
#include <holdfast/postgres/value.hpp>

/// libpq's `PGconn`.
struct pg_conn;

namespace holdfast::postgres {

class TransactionState;

/// An open transaction, from `Pool::transact` or `borrow`. One thread uses it at a time.
///
/// | A statement that meets                           | fails as                       |
/// |--------------------------------------------------|--------------------------------|
/// | a serialization failure, deadlock or lost server | `transient`                    |
/// | a statement or lock timeout, or the deadline     | `transient`, code `timed_out`  |
/// | a unique or exclusion constraint                 | `permanent`, code `conflict`   |
/// | another constraint, or a malformed value         | `permanent`, `invalid_input`   |
/// | a mistake in the SQL, or a missing privilege     | `permanent`                    |
class Transaction {
public:
    /// Joins the transaction that the caller has begun on `connection`, and will commit or roll back. It
    /// leaves no setting or prepared statement behind. If a reply has not come by `deadline` (by default,
    /// within 30 s), the connection is shut down, which rolls the transaction back.
    [[nodiscard]] static Result<Transaction> borrow(pg_conn* connection, Deadline deadline = {});

    Transaction(Transaction&& other) noexcept;
    Transaction& operator=(Transaction&& other) noexcept;
    ~Transaction();

    /// Runs one statement: `tx.query("select total from orders where id = $1", {id})`.
    [[nodiscard]] Result<Rows> query(std::string_view sql, Parameters parameters = {});
    /// Saves a round trip: the statement travels with the next query or the COMMIT, which reports its
    /// failure. In a borrowed transaction it runs at once.
    [[nodiscard]] Result<> defer(std::string_view sql, Parameters parameters = {});
    /// Runs statements that are separated by semicolons and have no parameters.
    [[nodiscard]] Result<> script(const std::string& sql);

    [[nodiscard]] const Deadline& deadline() const;
    /// The SQLSTATE of the last statement that failed, such as "23505", or empty.
    [[nodiscard]] const std::string& sqlstate() const;

    /// For Holdfast's own modules.
    explicit Transaction(std::unique_ptr<TransactionState> state);
    [[nodiscard]] TransactionState& state() const { return *state_; }

private:
    std::unique_ptr<TransactionState> state_;
};

/// Whether this thread is inside `Pool::transact`, where a call to another system does not belong.
[[nodiscard]] bool in_transaction();

}  // namespace holdfast::postgres
