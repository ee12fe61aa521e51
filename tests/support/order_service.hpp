#pragma once

#include <map>
#include <memory>

#include <holdfast/http/client.hpp>
#include <holdfast/postgres/pool.hpp>

#include "support/kafka_cluster.hpp"
#include "support/postgres_server.hpp"
#include "support/program.hpp"
#include "support/redis_server.hpp"

namespace holdfast::testing {

/// All of examples/orders, on servers of its own and with its long waits cut short. Processes are started and
/// ended on one thread; the rest is thread-safe.
class OrderService {
public:
    /// Starts every role: provider, api, worker, sales, queue-relay and kafka-relay. The role "spare-api" is
    /// a second API, which starts on request.
    explicit OrderService(std::vector<std::string> database_settings = {});

    /// Returns once the process is ready.
    void start(const std::string& role, const std::vector<std::string>& more_words = {});
    /// Returns its exit status.
    int end(const std::string& role, int signal);
    /// The last that each process has logged.
    [[nodiscard]] std::string last_words() const;

    struct Ask {
        /// Such as "POST /orders".
        std::string route{};
        std::string body{};
        std::string tenant = "acme";
        std::string key{};
        std::string role = "api";
    };
    /// One request. Without a reply, the status is zero.
    [[nodiscard]] http::Response ask(const Ask& what) const;
    /// Posts to the provider's "/mock-admin/`what`". An empty plan removes the chaos.
    void disturb_provider(const std::string& what, const std::string& plan) const;

    /// HOST:PORT of a process's probes and metrics.
    [[nodiscard]] const std::string& probes(const std::string& role) const { return roles_.at(role).probes; }
    /// The sum of a process's series whose line holds `name` and `label`.
    [[nodiscard]] double metric(const std::string& role, std::string_view name,
                                std::string_view label = "") const;
    /// The number that `sql` selects.
    [[nodiscard]] double number(const std::string& sql) const;
    /// The provider's ledger: a JSON object for each entry.
    [[nodiscard]] std::vector<std::string> ledger() const { return program.lines_of("ledger.jsonl"); }
    /// Makes the outbox's events look so old.
    void age_outbox(Duration age) const;

    PostgresServer database;
    RedisServer store{{"--appendonly", "yes", "--appendfsync", "always"}};
    RedisServer cache;
    KafkaCluster kafka;
    Program program{store.url()};
    postgres::Pool pool = postgres::Pool::open(database.url()).value();

private:
    struct Role {
        std::string address = "127.0.0.1:" + std::to_string(free_port());
        std::string probes = "127.0.0.1:" + std::to_string(free_port());
        std::unique_ptr<Process> process;
    };

    void launch(const std::string& role, const std::vector<std::string>& more_words = {});
    void await(const std::string& role);

    http::Client client_ =
        http::Client::create({.total_timeout = std::chrono::seconds{10}, .proxy = ""}).value();
    std::map<std::string, Role> roles_;
};

/// The text of a member of a JSON object that has no spaces or escapes.
[[nodiscard]] std::string text_member(std::string_view json, std::string_view name);

}  // namespace holdfast::testing
