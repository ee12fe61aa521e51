#include <thread>

#include <holdfast/core/backoff.hpp>

#include "core/random.hpp"
#include "core/range.hpp"
#include "core/thrown.hpp"
#include "core/try.hpp"
#include "postgres/errors.hpp"
#include "postgres/pool_state.hpp"
#include "postgres/transaction_state.hpp"

namespace holdfast::postgres {
namespace {

using Work = std::function<Result<>(Transaction&)>;

thread_local int open_transactions = 0;

struct Run {
    Result<Rows> rows;
    /// Why running it again is safe and may help, or empty.
    std::string_view bad_luck{};
};

Result<> call_work(const Work& work, Transaction& transaction) {
    Result<> result;
    ++open_transactions;
    try {
        result = work(transaction);
    } catch (...) {
        // Nothing is in doubt, as the transaction is rolled back.
        result = fail(error_of_throw(ErrorKind::transient));
    }
    --open_transactions;
    return result;
}

Run run_on_loan(PoolState& pool, const Work& work, const TransactionOptions& options) {
    auto loan = pool.acquire(options.deadline);
    if (!loan) {
        return {.rows = fail(std::move(loan).error())};
    }
    Transaction transaction(std::make_unique<TransactionState>(**loan, pool.options, options));
    TransactionState& state = transaction.state();
    const Result<> worked = call_work(work, transaction);
    Run run{.rows = worked ? state.commit() : fail(worked.error()), .bad_luck = state.bad_luck()};
    if (run.rows) {
        return run;
    }
    state.roll_back();
    if (worked && run.rows.error().kind == ErrorKind::unknown_outcome) {
        if (options.read_only) {
            run.rows.error().kind = ErrorKind::transient;
        }
        run.bad_luck = options.read_only || options.idempotent ? "connection" : "";
    }
    // A timeout is no sign that the server has changed, and reconnecting would only add to its load.
    if ((*loan)->status() == Connection::Status::broken && run.rows.error().code != ErrorCode::timed_out) {
        pool.close_idle();
    }
    return run;
}

Result<Rows> run_with_reruns(PoolState& pool, const Work& work, const TransactionOptions& options) {
    constexpr Backoff backoff{
        .kind = Backoff::Kind::exponential, .delay = Duration{4}, .jitter = 1, .cap = Duration{500}};
    std::optional<Error> doubt;
    for (std::uint32_t attempt = 1;; ++attempt) {
        Run run = run_on_loan(pool, work, options);
        if (run.rows) {
            return std::move(run.rows);
        }
        if (run.rows.error().kind == ErrorKind::unknown_outcome) {
            doubt = run.rows.error();
        }
        const Duration pause = backoff.after(attempt, random_fraction());
        if (run.bad_luck.empty() || attempt == pool.options.max_attempts ||
            pause >= options.deadline.left()) {
            // A rerun that fails does not show that the run before it did.
            Error error = doubt.value_or(std::move(run.rows).error());
            error.retried = error.retried || (attempt > 1 && !run.bad_luck.empty());
            return fail(std::move(error));
        }
        pool.counter("holdfast_postgres_reruns_total", "Transactions that ran again", "reason", run.bad_luck)
            .add();
        std::this_thread::sleep_for(pause);
    }
}

Result<Rows> run_recorded(PoolState& pool, const Work& work, TransactionOptions options) {
    const SteadyTime start = std::chrono::steady_clock::now();
    // Measured anew on the system's clock, which is the one that the waits use.
    options.deadline = Deadline::after(std::min(options.deadline.left(), pool.options.transaction_timeout));
    Result<Rows> rows = options.deadline.expired()
                            ? fail(Error::timed_out("the deadline passed before the transaction began"))
                            : run_with_reruns(pool, work, options);
    pool.durations.observe(std::chrono::steady_clock::now() - start);
    if (rows) {
        pool.committed.add();
    } else {
        const Error& error = rows.error();
        const bool timed_out = error.kind == ErrorKind::transient && error.code == ErrorCode::timed_out;
        pool.ended(timed_out ? "timed_out" : to_string(error.kind)).add();
    }
    return rows;
}

}  // namespace

bool in_transaction() {
    return open_transactions > 0;
}

Result<> PoolOptions::validate() const {
    HOLDFAST_TRY(validate_range("max_connections", max_connections, 1, 10'000));
    HOLDFAST_TRY(validate_range("max_attempts", max_attempts, 1, 1000));
    HOLDFAST_TRY(validate_range("connect_timeout", connect_timeout, Duration{1}, std::chrono::hours{1}));
    HOLDFAST_TRY(validate_duration("acquire_timeout", acquire_timeout));
    HOLDFAST_TRY(validate_timeout("statement_timeout", statement_timeout));
    HOLDFAST_TRY(validate_timeout("lock_timeout", lock_timeout));
    return validate_timeout("transaction_timeout", transaction_timeout);
}

Result<Pool> Pool::open(const std::string& url, PoolOptions options) {
    HOLDFAST_TRY(validate_url(url));
    HOLDFAST_TRY(options.validate());
    return Pool(std::make_shared<PoolState>(url, std::move(options)));
}

Result<> Pool::run(const Work& work, const TransactionOptions& options) const {
    HOLDFAST_TRY(run_recorded(*state_, work, options));
    return {};
}

Result<Rows> Pool::query(std::string_view sql, Parameters parameters,
                         const TransactionOptions& options) const {
    return run_recorded(
        *state_, [&](Transaction& transaction) { return transaction.defer(sql, parameters); }, options);
}

Result<Rows> Pool::batch(const std::vector<Statement>& statements, const TransactionOptions& options) const {
    return run_recorded(
        *state_,
        [&](Transaction& transaction) -> Result<> {
            for (const Statement& statement : statements) {
                HOLDFAST_TRY(transaction.state().add(statement));
            }
            return {};
        },
        options);
}

std::uint32_t Pool::in_use() const {
    return state_->in_use;
}

std::uint32_t Pool::waiting() const {
    return state_->waiting;
}

}  // namespace holdfast::postgres
