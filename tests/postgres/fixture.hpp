#pragma once

#include <latch>
#include <thread>

#include <holdfast/core/log.hpp>
#include <holdfast/ops/chaos.hpp>
#include <holdfast/postgres/relay.hpp>
#include <holdfast/postgres/schema.hpp>

#include "core/mutex.hpp"
#include "core/try.hpp"
#include "support/eventually.hpp"
#include "support/expect.hpp"
#include "support/postgres_server.hpp"

namespace holdfast::testing {

using namespace std::chrono_literals;
using postgres::Pool;
using postgres::Transaction;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Texts = std::vector<std::string>;

template <class T>
::testing::AssertionResult fails_as(const Result<T>& result, ErrorKind kind,
                                    ErrorCode code = ErrorCode::other) {
    if (!result && result.error().kind != kind) {
        return ::testing::AssertionFailure()
               << to_string(result.error().kind) << ": " << result.error().message;
    }
    return fails_with(result, code);
}

/// Runs `work(index)` on `count` threads that start together.
template <class Work>
void together(int count, Work work) {
    std::latch start(count);
    std::vector<std::jthread> threads;
    threads.reserve(static_cast<std::size_t>(count));
    for (int index = 0; index < count; ++index) {
        threads.emplace_back([&, index] {
            start.arrive_and_wait();
            work(index);
        });
    }
}

/// Fresh tables on the process's one server: Holdfast's, and `things (name)`.
class PostgresTest : public ::testing::Test {
protected:
    PostgresTest() {
        set_log_level(LogLevel::error);
        check(pool.transact([](Transaction& tx) {
            return tx.script(
                "drop schema if exists holdfast, public cascade; create schema public;"
                "create table things (name text primary key, size int check (size >= 0))");
        }));
        check(postgres::migrate(pool));
    }

    static PostgresServer& server() {
        static PostgresServer shared({"deadlock_timeout=20ms", "autovacuum=off"});
        return shared;
    }

    Pool open(postgres::PoolOptions options = {}, const std::string& url = server().url()) {
        options.metrics = &metrics;
        return Pool::open(url, options).value();
    }

    /// A pool whose connections go through `chaos()`. One is open already.
    Pool open_proxied(const postgres::PoolOptions& options = {}) {
        Pool proxied = open(options, PostgresServer::url_at(proxy().port()));
        proxied.query("select 1").value();
        return proxied;
    }

    const ops::ChaosProxy& proxy() {
        if (!proxy_) {
            proxy_ =
                ops::ChaosProxy::start({.upstream = "tcp://127.0.0.1:" + std::to_string(server().port())})
                    .value();
        }
        return *proxy_;
    }
    const ops::Chaos& chaos() { return proxy().chaos(); }

    std::int64_t number(const std::string& sql) const { return pool.query(sql).value()[0].integer(0); }
    std::int64_t things() const { return number("select count(*) from things"); }
    void execute(const std::string& sql) const { pool.query(sql).value(); }
    [[nodiscard]] bool someone_waits_for_a_lock() const {
        return eventually([&] { return number("select count(*) from pg_locks where not granted") > 0; });
    }
    /// Waits until the server has rolled back for the clients that are gone.
    void await_quiet() const {
        ASSERT_TRUE(eventually([&] {
            return number(
                       "select count(*) from pg_stat_activity where backend_type = 'client backend' and "
                       "state <> 'idle' and pid <> pg_backend_pid()") == 0;
        }));
    }

    static Result<> add_thing(Transaction& tx, std::string_view name) {
        HOLDFAST_TRY(tx.query("insert into things values ($1)", {name}));
        return {};
    }

    void publish(const postgres::Event& event) const {
        check(pool.transact([&](Transaction& tx) { return postgres::publish(tx, event); }));
    }

    Metrics metrics;
    Pool pool = open();

private:
    std::optional<ops::ChaosProxy> proxy_;
};

/// Keeps the events that `judge` accepts.
class RecordingSink final : public postgres::Sink {
public:
    Result<postgres::Deliveries> deliver(const postgres::Batch& batch) override {
        HOLDFAST_TRY(before(batch));
        return postgres::deliver_in_waves(batch, [&](std::span<const postgres::StoredEvent* const> wave) {
            postgres::Deliveries deliveries;
            for (const postgres::StoredEvent* event : wave) {
                if (deliveries.emplace_back(judge(*event))) {
                    const Lock lock(mutex_);
                    events_.push_back(*event);
                }
            }
            return deliveries;
        });
    }
    [[nodiscard]] Capacity capacity() const override { return room; }

    /// In the order of arrival; all of them, or one key's.
    Texts payloads(const std::optional<std::string>& key = {}) {
        const Lock lock(mutex_);
        Texts found;
        for (const postgres::StoredEvent& event : events_) {
            if (!key || event.key == *key) {
                found.push_back(event.payload);
            }
        }
        return found;
    }
    [[nodiscard]] bool comes_to(std::size_t count) {
        return eventually([&] { return payloads().size() >= count; });
    }

    std::function<Result<>(const postgres::Batch&)> before = [](const auto&) { return Result<>(); };
    std::function<Result<>(const postgres::StoredEvent&)> judge = [](const auto&) { return Result<>(); };
    Capacity room;

private:
    Mutex mutex_;
    std::vector<postgres::StoredEvent> events_;
};

/// A relay on a thread of its own.
[[nodiscard]] inline std::jthread start_relay(const Pool& pool, postgres::Sink& sink,
                                              const postgres::RelayOptions& options = {.poll = 10ms}) {
    return std::jthread([pool, &sink, options](const std::stop_token& stop) {
        EXPECT_TRUE(succeeds(postgres::relay(pool, sink, options, stop)));
    });
}

inline postgres::RelayTotals drain(const Pool& pool, postgres::Sink& sink,
                                   postgres::RelayOptions options = {}) {
    options.until_empty = true;
    options.poll = 10ms;
    options.backoff = {};
    return postgres::relay(pool, sink, options).value();
}

/// "1" to "`count`".
inline Texts counting(int count) {
    Texts numbers;
    for (int number = 1; number <= count; ++number) {
        numbers.push_back(std::to_string(number));
    }
    return numbers;
}

/// What a receiver that deduplicates is left with.
inline Texts first_of_each(const Texts& texts) {
    Texts firsts;
    for (const std::string& text : texts) {
        if (std::ranges::count(firsts, text) == 0) {
            firsts.push_back(text);
        }
    }
    return firsts;
}

}  // namespace holdfast::testing
