#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <holdfast/core/metrics.hpp>
#include <holdfast/postgres/transaction.hpp>

namespace holdfast::postgres {

class PoolState;

/// A call's deadline shortens each of the timeouts.
struct PoolOptions {
    /// The label `pool` on its metrics.
    std::string name = "default";
    std::uint32_t max_connections = 10;
    /// Callers that may wait for a connection. One more is refused at once.
    std::uint32_t max_waiting = 1000;
    Duration connect_timeout = std::chrono::seconds{5};
    /// For a connection to come free. The call is then `refused`, with the code `overloaded`.
    Duration acquire_timeout = std::chrono::seconds{5};
    Duration statement_timeout = std::chrono::seconds{10};
    Duration lock_timeout = std::chrono::seconds{5};
    /// For a whole call, with its waits and reruns.
    Duration transaction_timeout = std::chrono::seconds{30};
    /// How often a transaction may run, the first time included.
    std::uint32_t max_attempts = 10;
    /// It must outlive the pool.
    Metrics* metrics = &Metrics::global();

    [[nodiscard]] Result<> validate() const;
};

enum class Isolation { read_committed, repeatable_read, serializable };

struct TransactionOptions {
    Deadline deadline{};
    Isolation isolation = Isolation::read_committed;
    bool read_only = false;
    /// Committing it twice is harmless, so it is also rerun when the reply to COMMIT is lost.
    bool idempotent = false;
};

/// A bounded set of connections to one database. Cheap to copy, and safe to share among threads.
class Pool {
public:
    /// `url` is "postgresql://user@host/database" or any other connection string of libpq's, whose `PG…`
    /// variables fill in the rest. Connections are made when they are needed. No error holds the password.
    [[nodiscard]] static Result<Pool> open(const std::string& url, PoolOptions options = {});

    /// Runs `work`, a `Result<T>(Transaction&)`, and commits unless it fails or throws. After a serialization
    /// failure, a deadlock or a connection lost before COMMIT, all of `work` runs again, so it must change
    /// nothing outside the database. A COMMIT without a reply is an `unknown_outcome`.
    template <class Work, class Returned = std::invoke_result_t<Work&, Transaction&>>
    [[nodiscard]] Returned transact(Work work, const TransactionOptions& options = {}) const {
        std::optional<Returned> returned;
        Result<> committed = run(
            [&](Transaction& transaction) -> Result<> {
                returned.emplace(work(transaction));
                return *returned ? Result<>() : fail(returned->error());
            },
            options);
        return committed ? *std::move(returned) : Returned(fail(std::move(committed).error()));
    }

    /// A transaction of one statement, in one round trip.
    [[nodiscard]] Result<Rows> query(std::string_view sql, Parameters parameters = {},
                                     const TransactionOptions& options = {}) const;
    /// A transaction of several, in one round trip. Returns the last one's rows.
    [[nodiscard]] Result<Rows> batch(const std::vector<Statement>& statements,
                                     const TransactionOptions& options = {}) const;

    /// Connections that are lent out, and callers that wait for one. Each is one atomic read, fit for
    /// `ShedOptions::backlog`.
    [[nodiscard]] std::uint32_t in_use() const;
    [[nodiscard]] std::uint32_t waiting() const;

    /// For Holdfast's own modules.
    [[nodiscard]] PoolState& state() const { return *state_; }

private:
    explicit Pool(std::shared_ptr<PoolState> state) : state_(std::move(state)) {}
    [[nodiscard]] Result<> run(const std::function<Result<>(Transaction&)>& work,
                               const TransactionOptions& options) const;

    std::shared_ptr<PoolState> state_;
};

}  // namespace holdfast::postgres
