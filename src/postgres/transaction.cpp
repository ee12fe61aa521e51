#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/try.hpp"
#include "postgres/errors.hpp"
#include "postgres/transaction_state.hpp"

namespace holdfast::postgres {
namespace {

Statement on_savepoint(std::string_view verb, int depth) {
    return {.sql = fmt::format("{} holdfast_{}", verb, depth)};
}

std::string begin_of(const TransactionOptions& options) {
    constexpr auto begins = std::to_array<std::string_view>({"begin isolation level read committed",
                                                             "begin isolation level repeatable read",
                                                             "begin isolation level serializable"});
    return std::string(begins.at(static_cast<std::size_t>(options.isolation))) +
           (options.read_only ? " read only" : "");
}

/// The server takes a 32-bit number of milliseconds, and zero for no limit.
std::int64_t timeout_setting(Duration time) {
    return std::clamp<Duration>(time, Duration{1}, std::chrono::days{24}).count();
}

Result<> validate_statement(const Statement& statement) {
    constexpr std::size_t max_bytes = std::size_t{512} << 20;
    std::size_t bytes = statement.sql.size();
    bool has_nul = statement.sql.find('\0') != std::string::npos;
    for (const Value& value : statement.parameters) {
        if (value.text()) {
            bytes += value.text()->size();
            has_nul = has_nul || (!value.is_binary() && value.text()->find('\0') != std::string::npos);
        }
    }
    if (has_nul) {
        return fail(Error::invalid_input("PostgreSQL's text cannot hold a NUL; pass such a value as Bytes"));
    }
    if (bytes > max_bytes || statement.parameters.size() > 65'535) {
        return fail(Error::invalid_input("a statement takes at most 65,535 parameters, and 512MiB in all"));
    }
    return {};
}

}  // namespace

TransactionState::TransactionState(Connection& connection, const PoolOptions& limits,
                                   const TransactionOptions& options)
    : connection_(connection),
      limits_(&limits),
      deadline_(options.deadline),
      sees_newest_(options.isolation == Isolation::read_committed),
      begin_(begin_of(options)) {}

TransactionState::TransactionState(std::unique_ptr<Connection> connection, Deadline deadline)
    : borrowed_(std::move(connection)), connection_(*borrowed_), deadline_(deadline) {}

Result<> TransactionState::add(Statement statement) {
    HOLDFAST_TRY(validate_statement(statement));
    unsent_.push_back(std::move(statement));
    return {};
}

Result<> TransactionState::add_instant(Statement select) {
    HOLDFAST_TRY(add(std::move(select)));
    starts_with_instant_ = starts_with_instant_ || unsent_.size() == 1;
    return {};
}

Result<> TransactionState::prepare_flight() {
    const bool has_instant = std::exchange(starts_with_instant_, false) && !unsent_.empty();
    const Duration left = deadline_.left();
    if (left == Duration{}) {
        unsent_.clear();
        doom_ = Error::timed_out("the transaction ran out of time");
        bad_luck_ = "";
        return fail(*doom_);
    }
    if (begin_.empty() && connection_.status() == Connection::Status::idle) {
        unsent_.clear();
        doom_ = doom_.value_or(Error::permanent("the transaction was ended by one of its own statements"));
        return fail(*doom_);
    }
    // The server gives up a little before this side would, which saves the connection.
    const Duration margin = std::min(left / 5, Duration{100});
    if (!is_borrowed() && !doom_ && statement_timeout_ > left - margin / 2) {
        statement_timeout_ = std::min(limits_->statement_timeout, left - margin);
        if (!has_instant) {
            unsent_.insert(unsent_.begin(), {.sql = "select null"});
        }
        Statement& select = unsent_.front();
        for (const auto& [name, time] : {std::pair("statement_timeout", statement_timeout_),
                                         std::pair("lock_timeout", limits_->lock_timeout),
                                         std::pair("idle_in_transaction_session_timeout", left)}) {
            select.parameters.emplace_back(timeout_setting(time));
            select.sql += fmt::format(", set_config('{}', ${}, true)", name, select.parameters.size());
        }
    }
    if (!begin_.empty()) {
        unsent_.insert(unsent_.begin(), {.sql = std::exchange(begin_, {})});
    }
    return {};
}

Result<Rows> TransactionState::land(Flight flight) {
    unsent_.clear();
    if (flight.rows && connection_.status() != Connection::Status::aborted) {
        earlier_rows_ = std::move(flight.earlier_rows);
        doom_.reset();
        bad_luck_ = "";
        return std::move(flight.rows);
    }
    if (doom_) {
        // All that the server says now is that the transaction has failed.
        return fail(*doom_);
    }
    if (flight.rows) {
        return fail(Error::permanent("the borrowed transaction has failed"));
    }
    sqlstate_ = flight.sqlstate;
    Error& error = flight.rows.error();
    if (is_collision(sqlstate_)) {
        bad_luck_ = sqlstate_ == "40001" ? "serialization" : "deadlock";
    } else if (!is_borrowed() && sqlstate_ == "0A000" &&
               error.message.find("cached plan") != std::string::npos) {
        // A table has changed under a prepared statement. A new connection has none.
        connection_.abandon();
        error.kind = ErrorKind::transient;
    } else if (!is_borrowed() && sqlstate_ == "25006") {
        // The server may have become a standby; a new connection finds its successor.
        connection_.abandon();
        doom_ = error;
        return std::move(flight.rows);
    }
    if (connection_.status() == Connection::Status::broken && error.kind == ErrorKind::transient &&
        error.code != ErrorCode::timed_out) {
        bad_luck_ = "connection";
    }
    doom_ = error;
    return std::move(flight.rows);
}

Result<Rows> TransactionState::flush() {
    if (unsent_.empty()) {
        return doom_ ? Result<Rows>(fail(*doom_)) : Rows();
    }
    HOLDFAST_TRY(prepare_flight());
    return land(connection_.send(unsent_, deadline_));
}

Result<> TransactionState::script(const std::string& sql) {
    HOLDFAST_TRY(validate_statement({.sql = sql}));
    HOLDFAST_TRY(prepare_flight());
    if (!unsent_.empty()) {
        HOLDFAST_TRY(land(connection_.send(unsent_, deadline_)));
    }
    HOLDFAST_TRY(land(connection_.send_script(sql, deadline_)));
    return {};
}

void TransactionState::set_savepoint() {
    unsent_.push_back(on_savepoint("savepoint", ++savepoints_));
}

bool TransactionState::is_savepoint_unsent() const {
    return !unsent_.empty() && unsent_.front().sql == on_savepoint("savepoint", savepoints_).sql;
}

Result<> TransactionState::keep_since_savepoint() {
    if (unsent_.size() == 1 && is_savepoint_unsent()) {
        unsent_.clear();
    } else {
        HOLDFAST_TRY(flush());
        unsent_.push_back(on_savepoint("release", savepoints_));
    }
    --savepoints_;
    return {};
}

Result<> TransactionState::undo_since_savepoint() {
    const bool was_sent = !is_savepoint_unsent();
    const int depth = savepoints_--;
    unsent_.clear();
    if (was_sent) {
        unsent_ = {on_savepoint("rollback to", depth), on_savepoint("release", depth)};
        HOLDFAST_TRY(flush());
        // That has also undone any timeout that was set since.
        statement_timeout_ = max_duration;
    }
    return {};
}

Result<Rows> TransactionState::commit() {
    if (doom_) {
        return fail(*doom_);
    }
    if (!begin_.empty() && unsent_.empty()) {
        return Rows();
    }
    // A connection that is already gone leaves no doubt, as long as no COMMIT is sent into it.
    static_cast<void>(connection_.has_hung_up());
    HOLDFAST_TRY(prepare_flight());
    // COMMIT releases savepoints by itself.
    std::erase_if(unsent_,
                  [](const Statement& statement) { return statement.sql.starts_with("release holdfast_"); });
    unsent_.push_back({.sql = "commit"});
    Flight flight = connection_.send(unsent_, deadline_);
    if (flight.in_doubt) {
        Error error = flight.rows.error().within("it is not known whether the transaction committed");
        error.kind = ErrorKind::unknown_outcome;
        return fail(std::move(error));
    }
    HOLDFAST_TRY(land(std::move(flight)));
    return earlier_rows_;
}

void TransactionState::roll_back() {
    if (connection_.status() != Connection::Status::idle) {
        const Statement rollback{.sql = "rollback"};
        // If this fails, the connection is closed, which does as well.
        static_cast<void>(connection_.send({&rollback, 1}, deadline_));
    }
}

Transaction::Transaction(std::unique_ptr<TransactionState> state) : state_(std::move(state)) {}
Transaction::Transaction(Transaction&& other) noexcept = default;
Transaction& Transaction::operator=(Transaction&& other) noexcept = default;
Transaction::~Transaction() = default;

Result<Transaction> Transaction::borrow(pg_conn* connection, Deadline deadline) {
    auto borrowed = std::make_unique<Connection>(connection, false);
    if (borrowed->status() != Connection::Status::in_transaction) {
        return fail(Error::invalid_input("the connection must be in a transaction that has not failed"));
    }
    return Transaction(std::make_unique<TransactionState>(
        std::move(borrowed), deadline.is_set() ? deadline : Deadline::after(std::chrono::seconds{30})));
}

Result<Rows> Transaction::query(std::string_view sql, Parameters parameters) {
    HOLDFAST_TRY(state_->add({std::string(sql), std::move(parameters)}));
    return state_->flush();
}

Result<> Transaction::defer(std::string_view sql, Parameters parameters) {
    HOLDFAST_TRY(state_->add({std::string(sql), std::move(parameters)}));
    if (state_->is_borrowed()) {
        HOLDFAST_TRY(state_->flush());
    }
    return {};
}

Result<> Transaction::script(const std::string& sql) {
    return state_->script(sql);
}

const Deadline& Transaction::deadline() const {
    return state_->deadline();
}

const std::string& Transaction::sqlstate() const {
    return state_->sqlstate();
}

}  // namespace holdfast::postgres
