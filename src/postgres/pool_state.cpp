#include "postgres/pool_state.hpp"

#include "core/try.hpp"

namespace holdfast::postgres {
namespace {

Error pool_is_full(std::string text) {
    return {.kind = ErrorKind::refused, .message = std::move(text), .code = ErrorCode::overloaded};
}

}  // namespace

PoolState::PoolState(std::string database_url, PoolOptions pool_options)
    : url(std::move(database_url)),
      options(std::move(pool_options)),
      committed(ended("committed")),
      durations(options.metrics->histogram("holdfast_postgres_transaction_seconds",
                                           "Time in a transaction, with its waits and reruns",
                                           {{"pool", options.name}})) {
    const auto watch = [&](std::string_view name, std::string_view help, std::function<double()> read) {
        gauges_.push_back(options.metrics->gauge(name, help, {{"pool", options.name}}, std::move(read)));
    };
    watch("holdfast_postgres_connections_in_use", "Connections that are lent out",
          [this] { return in_use.load(); });
    watch("holdfast_postgres_connections_waiting", "Callers that wait for a connection",
          [this] { return waiting.load(); });
    watch("holdfast_postgres_connections_max", "The most connections that the pool opens",
          [this] { return options.max_connections; });
}

Counter& PoolState::counter(std::string_view name, std::string_view help, const std::string& label,
                            std::string_view value) const {
    return options.metrics->counter(name, help, {{"pool", options.name}, {label, std::string(value)}});
}

Counter& PoolState::ended(std::string_view outcome) const {
    return counter("holdfast_postgres_transactions_total", "Transactions, by how they ended", "outcome",
                   outcome);
}

Result<PoolState::Loan> PoolState::acquire(const Deadline& deadline) {
    while (true) {
        Loan loan(nullptr, {this});
        {
            const Lock lock(mutex_);
            if (idle_.empty()) {
                return Loan(HOLDFAST_TRY(wait_in_line(deadline)).release(), {this});
            }
            loan.reset(idle_.back().release());
            idle_.pop_back();
            ++in_use;
        }
        if (!loan->has_hung_up()) {
            return loan;
        }
    }
}

Result<std::unique_ptr<Connection>> PoolState::wait_in_line(const Deadline& deadline) {
    if (waiters_.size() + in_use >= std::size_t{options.max_waiting} + options.max_connections) {
        return fail(pool_is_full("too many callers wait for a PostgreSQL connection"));
    }
    const bool is_full = waiters_.size() + in_use >= options.max_connections;
    const SteadyTime end =
        std::chrono::steady_clock::now() +
        std::min(deadline.left(), is_full ? options.acquire_timeout : options.connect_timeout);
    Waiter waiter;
    connect_for_waiters(waiters_.size() + 1);
    waiters_.push_back(&waiter);
    ++waiting;
    while (!waiter.outcome && waiter.served.wait_until(mutex_, end)) {
    }
    if (waiter.outcome) {
        return *std::move(waiter.outcome);
    }
    std::erase(waiters_, &waiter);
    --waiting;
    return fail(is_full ? pool_is_full("no PostgreSQL connection came free in time")
                        : Error::timed_out("PostgreSQL did not accept a connection in time"));
}

void PoolState::hand_on(Result<std::unique_ptr<Connection>> outcome) {
    if (waiters_.empty()) {
        if (outcome) {
            idle_.push_back(*std::move(outcome));
        }
        return;
    }
    Waiter& first = *waiters_.front();
    waiters_.pop_front();
    --waiting;
    in_use += outcome ? 1 : 0;
    first.outcome = std::move(outcome);
    first.served.notify_one();
}

void PoolState::GiveBack::operator()(Connection* connection) const {
    std::unique_ptr<Connection> owned(connection);
    if (owned->status() != Connection::Status::idle) {
        owned.reset();
    }
    const Lock lock(pool->mutex_);
    --pool->in_use;
    if (owned) {
        pool->hand_on(std::move(owned));
    } else {
        pool->connect_for_waiters(pool->waiters_.size());
    }
}

void PoolState::close_idle() {
    const Lock lock(mutex_);
    idle_.clear();
}

bool PoolState::needs_connector(std::size_t waiters) const {
    return connecting_ < waiters && connecting_ + in_use < options.max_connections;
}

void PoolState::connect_for_waiters(std::size_t waiters) {
    if (needs_connector(waiters)) {
        connectors_.remove_if([](const Connector& connector) { return connector.done; });
        Connector& connector = connectors_.emplace_back();
        connector.thread = std::jthread([this, &connector] { connect(connector); });
        ++connecting_;
    }
}

void PoolState::connect(Connector& self) {
    while (true) {
        auto outcome = Connection::open(url, options.connect_timeout);
        const Lock lock(mutex_);
        --connecting_;
        hand_on(std::move(outcome));
        if (!needs_connector(waiters_.size())) {
            self.done = true;
            return;
        }
        ++connecting_;
    }
}

}  // namespace holdfast::postgres
