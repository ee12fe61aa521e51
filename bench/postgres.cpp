// Idempotency keys and the outbox on a PostgreSQL that syncs its commits, and pg-boss on the same server.
// Usage: bench-postgres [keys|relay|latency|poison|peer|bulk]

#include <algorithm>
#include <semaphore>
#include <thread>

#include <fmt/core.h>

#include <holdfast/holdfast.hpp>
#include <holdfast/postgres/idempotency.hpp>
#include <holdfast/postgres/relay.hpp>
#include <holdfast/postgres/schema.hpp>

#include "bench/support/report.hpp"
#include "core/random.hpp"
#include "core/try.hpp"
#include "support/postgres_server.hpp"
#include "support/redis_server.hpp"

namespace holdfast::bench {
namespace {

using postgres::Transaction;

constexpr int postgres_rounds = 3;

std::string padded_payload() {
    return fmt::format(R"({{"pad":"{}"}})", std::string(90, 'x'));
}

/// Calls per second, of `count` calls that `threads` threads share.
double rate_on_threads(int threads, int count, const std::function<void()>& call) {
    return count / seconds_for([&] {
               std::vector<std::jthread> callers(static_cast<std::size_t>(threads));
               for (std::jthread& caller : callers) {
                   caller = std::jthread([&] {
                       for (int done = 0; done < count / threads; ++done) {
                           call();
                       }
                   });
               }
           });
}

class PostgresBench {
public:
    explicit PostgresBench(Report& report) : report_(report) {
        check(postgres::migrate(pool_));
        server_.psql("create table orders (id text primary key, body json not null)");
        server_.psql("create table answers (id text primary key, body text not null)");
    }

    void keys() {
        const auto order = [&](const std::string& id) {
            return [&](Transaction& tx) -> Result<http::Response> {
                HOLDFAST_TRY(tx.query("insert into orders values ($1, $2) returning id", {id, payload_}));
                return http::Response{.status = 201, .headers = {{"Location", id}}, .body = payload_};
            };
        };
        const auto bare = [&] { pool_.transact(order(random_id())).value(); };
        const auto wrapped = [&] {
            const std::string id = random_id();
            postgres::run_once(pool_, {.tenant = "acme", .key = id, .request = payload_}, order(id)).value();
        };
        // The least that any wrapper adds: it asks before the command runs, and stores the answer.
        const auto padded = [&] {
            check(pool_.transact([&](Transaction& tx) -> Result<> {
                HOLDFAST_TRY(tx.query("select from answers where id = $1", {random_id()}));
                HOLDFAST_TRY(order(random_id())(tx));
                return tx.defer("insert into answers values ($1, $2)", {random_id(), payload_});
            }));
        };
        rate_on_threads(16, 480, wrapped);
        for (const int threads : {1, 16}) {
            std::vector<double> rates;
            std::vector<double> shares;
            std::vector<double> limits;
            for (int round = 0; round < 9; ++round) {
                rates.push_back(rate_on_threads(threads, 1600, bare));
                shares.push_back(100 * rate_on_threads(threads, 1600, wrapped) / rates.back());
                limits.push_back(100 * rate_on_threads(threads, 1600, padded) / rates.back());
            }
            Report::note(fmt::format("bare transaction, {} at a time", threads), median(rates), "/s");
            report_.at_least("  with an idempotency key", median(shares), 60, "%");
            Report::note("  with only a look-up before it and an INSERT after it", median(limits), "%");
        }
    }

    void relay() {
        constexpr int count = 100'000;
        for (const bool on_redis : {false, true}) {
            std::vector<double> rates;
            for (int round = 0; round < postgres_rounds; ++round) {
                const Store store(on_redis);
                vacuum();
                add_events(count);
                rates.push_back(count / seconds_for([&] {
                                    postgres::relay(pool_, *store.sink, {.until_empty = true}).value();
                                }));
                expect_jobs(store, JobState::waiting, count);
            }
            report_.at_least(on_redis ? "relay into Redis" : "relay into SQLite", median(rates), 20'000,
                             "rows/s");
        }
    }

    void latency() {
        const Store store(false);
        std::binary_semaphore started(0);
        const auto running = relay_and_work(store, 1, [&] { started.release(); });
        std::vector<double> times;
        for (int count = 0; count < 520; ++count) {
            std::this_thread::sleep_for(Duration{10});
            times.push_back(1000 * seconds_for([&] {
                                add_events(1);
                                started.acquire();
                            }));
        }
        // The first ones connect and prepare.
        times.erase(times.begin(), times.begin() + 20);
        std::ranges::sort(times);
        Report::note("idle, from BEGIN to the job's handler, p50", median(times), "ms");
        report_.at_most("  p99", times[times.size() * 99 / 100], 20, "ms");
    }

    /// What a long line behind a poisoned event costs the other keys, and how it drains afterwards.
    void poison() {
        constexpr int count = 50'000;
        const Store store(false);
        const auto drain = [&] {
            return seconds_for([&] { postgres::relay(pool_, *store.sink, {.until_empty = true}).value(); });
        };
        vacuum();
        // A job's JSON may not be nested so deep.
        check(pool_.transact([](Transaction& tx) {
            return postgres::publish(
                tx,
                {.topic = "bench", .key = "bad", .payload = std::string(300, '[') + std::string(300, ']')});
        }));
        server_.psql(
            fmt::format("insert into holdfast.outbox (topic, key, payload) select 'bench', 'bad', n from "
                        "generate_series(1, {}) n",
                        count));
        Report::note("holding rows behind a poisoned one", count / drain(), "rows/s");
        add_events(count);
        Report::note("  relaying other keys meanwhile", count / drain(), "rows/s");
        check(postgres::discard_set_aside(pool_, postgres::list_set_aside(pool_).value().at(0).row));
        Report::note("  relaying them once it is discarded", count / drain(), "rows/s");
        expect_jobs(store, JobState::waiting, 2 * count);
    }

    /// pg-boss gets the better of two batch sizes.
    void peer(int count, int producers, int per_commit) {
        std::vector<double> ours;
        std::vector<double> small_batches;
        std::vector<double> large_batches;
        for (int round = 0; round < postgres_rounds; ++round) {
            ours.push_back(enqueue_and_process(count, producers, per_commit));
            small_batches.push_back(pg_boss(count, producers, per_commit, 1000));
            large_batches.push_back(pg_boss(count, producers, per_commit, 5000));
        }
        report_.ratio(fmt::format("enqueue and process, {} per commit", per_commit), median(ours), "pg-boss",
                      std::max(median(small_batches), median(large_batches)), 2);
    }

private:
    /// A new store, which syncs each commit.
    struct Store {
        explicit Store(bool on_redis)
            : redis(on_redis ? std::make_unique<testing::RedisServer>(
                                   std::vector<std::string>{"--appendonly", "yes", "--appendfsync", "always"})
                             : nullptr) {}

        testing::TempFolder folder;
        std::unique_ptr<testing::RedisServer> redis;
        Client client = Client::open(redis ? redis->url() : folder / "jobs.db").value();
        std::shared_ptr<postgres::Sink> sink = postgres::queue_sink(client);
    };

    static void expect_jobs(const Store& store, JobState state, int count) {
        if (store.client.queue("bench").status().value().count(state) != static_cast<std::uint64_t>(count)) {
            throw std::runtime_error("the queue does not hold one job for each event");
        }
    }

    void vacuum() const {
        server_.psql("drop schema if exists pgboss cascade");
        server_.psql("vacuum holdfast.outbox");
        server_.psql("checkpoint");
    }

    void add_events(int count) const {
        if (count == 1) {
            check(pool_.transact([&](Transaction& tx) {
                return postgres::publish(
                    tx, {.topic = "bench", .key = std::to_string(random_bits() % 1000), .payload = payload_});
            }));
            return;
        }
        // Each payload travels, as pg-boss' do.
        pool_
            .query(
                "insert into holdfast.outbox (topic, key, payload) select 'bench', n % 1000, payload "
                "from unnest($1::text[]) with ordinality as given (payload, n)",
                {std::vector<std::string>(static_cast<std::size_t>(count), payload_)})
            .value();
    }

    [[nodiscard]] std::pair<std::jthread, std::jthread> relay_and_work(
        const Store& store, std::uint32_t concurrency, const std::function<void()>& handle) const {
        const auto handler = [handle](Job& /*job*/) -> Result<std::string> {
            handle();
            return "null";
        };
        return {
            std::jthread(
                [&](const std::stop_token& stop) { postgres::relay(pool_, *store.sink, {}, stop).value(); }),
            std::jthread([&store, handler, concurrency](const std::stop_token& stop) {
                Worker(store.client.queue("bench"), handler, {.concurrency = concurrency}).run(stop).value();
            })};
    }

    double enqueue_and_process(int count, int producers, int per_commit) const {
        const Store store(false);
        vacuum();
        std::atomic<int> handled = 0;
        std::binary_semaphore finished(0);
        const double seconds = seconds_for([&] {
            // Ending the worker waits until its results are stored.
            const auto running = relay_and_work(store, 1000, [&] {
                if (++handled == count) {
                    finished.release();
                }
            });
            rate_on_threads(producers, count / per_commit, [&] { add_events(per_commit); });
            finished.acquire();
        });
        expect_jobs(store, JobState::completed, count);
        return count / seconds;
    }

    double pg_boss(int count, int producers, int per_commit, int batch) const {
        vacuum();
        const testing::ProcessEnd end =
            testing::run_process({"node", std::string(HOLDFAST_SOURCE_DIR) + "/bench/peers/pg-boss.mjs",
                                  server_.url(), std::to_string(count), std::to_string(producers),
                                  std::to_string(per_commit), std::to_string(batch)},
                                 {.folder = HOLDFAST_SOURCE_DIR "/build/node"});
        if (end.status != 0) {
            throw std::runtime_error("pg-boss failed: " + end.err);
        }
        return count / std::stod(end.out);
    }

    Report& report_;
    testing::PostgresServer server_{{"fsync=on", "shared_buffers=256MB"}};
    postgres::Pool pool_ = postgres::Pool::open(server_.url(), {.max_connections = 18}).value();
    std::string payload_ = padded_payload();
};

}  // namespace
}  // namespace holdfast::bench

int main(int count, char** words) {
    return holdfast::bench::measure("PostgreSQL", [&](holdfast::bench::Report& report) {
        const std::string_view only = count > 1 ? words[1] : "";
        using Bench = holdfast::bench::PostgresBench;
        const std::vector<std::pair<std::string_view, void (*)(Bench&)>> parts{
            {"keys", [](Bench& bench) { bench.keys(); }},
            {"relay", [](Bench& bench) { bench.relay(); }},
            {"latency", [](Bench& bench) { bench.latency(); }},
            {"poison", [](Bench& bench) { bench.poison(); }},
            {"peer", [](Bench& bench) { bench.peer(8000, 16, 1); }},
            {"bulk", [](Bench& bench) { bench.peer(40'000, 2, 1000); }}};
        if (!only.empty() &&
            std::ranges::none_of(parts, [&](const auto& part) { return part.first == only; })) {
            throw std::runtime_error("the parts are keys, relay, latency, poison, peer and bulk");
        }
        Bench bench(report);
        for (const auto& [name, run] : parts) {
            if (only.empty() || only == name) {
                run(bench);
            }
        }
    });
}
