#pragma once

#include <atomic>
#include <deque>
#include <list>
#include <thread>

#include <holdfast/postgres/pool.hpp>

#include "core/mutex.hpp"
#include "postgres/connection.hpp"

namespace holdfast::postgres {

/// Lends connections, first come first served. Threads of its own make them, so that a name lookup cannot
/// hold a caller past its deadline, and a connection that comes late is there for the next one.
class PoolState {
public:
    struct GiveBack {
        PoolState* pool;
        void operator()(Connection* connection) const;
    };
    /// A connection that comes back other than idle is closed.
    using Loan = std::unique_ptr<Connection, GiveBack>;

    PoolState(std::string database_url, PoolOptions pool_options);

    [[nodiscard]] Result<Loan> acquire(const Deadline& deadline) HOLDFAST_EXCLUDES(mutex_);
    /// Closes the idle connections, which what befell another makes suspect.
    void close_idle() HOLDFAST_EXCLUDES(mutex_);

    /// A counter with this pool's label, and one more.
    [[nodiscard]] Counter& counter(std::string_view name, std::string_view help, const std::string& label,
                                   std::string_view value) const;
    [[nodiscard]] Counter& ended(std::string_view outcome) const;

    const std::string url;
    const PoolOptions options;
    std::atomic<std::uint32_t> in_use = 0;
    std::atomic<std::uint32_t> waiting = 0;
    /// When expired keys are next looked for.
    std::atomic<SteadyTime> next_cleaning = SteadyTime{};
    Counter& committed;
    Histogram& durations;

private:
    struct Waiter {
        Condition served;
        std::optional<Result<std::unique_ptr<Connection>>> outcome;
    };
    struct Connector {
        bool done = false;
        std::jthread thread;
    };

    [[nodiscard]] Result<std::unique_ptr<Connection>> wait_in_line(const Deadline& deadline)
        HOLDFAST_REQUIRES(mutex_);
    /// To the first waiter, or else to the idle ones.
    void hand_on(Result<std::unique_ptr<Connection>> outcome) HOLDFAST_REQUIRES(mutex_);
    [[nodiscard]] bool needs_connector(std::size_t waiters) const HOLDFAST_REQUIRES(mutex_);
    void connect_for_waiters(std::size_t waiters) HOLDFAST_REQUIRES(mutex_);
    void connect(Connector& self) HOLDFAST_EXCLUDES(mutex_);

    Mutex mutex_;
    std::vector<std::unique_ptr<Connection>> idle_ HOLDFAST_GUARDED_BY(mutex_);
    std::deque<Waiter*> waiters_ HOLDFAST_GUARDED_BY(mutex_);
    std::uint32_t connecting_ HOLDFAST_GUARDED_BY(mutex_) = 0;
    std::vector<Metrics::Watch> gauges_;
    /// Last, so that they are joined first.
    std::list<Connector> connectors_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::postgres
