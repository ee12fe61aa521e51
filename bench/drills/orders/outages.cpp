// Dependencies that are down, slow, locked, changed or flooded.

#include <csignal>

#include <fmt/core.h>

#include <holdfast/holdfast.hpp>
#include <holdfast/kafka/dead_letters.hpp>
#include <holdfast/postgres/outbox.hpp>

#include "bench/drills/orders/drill.hpp"
#include "support/eventually.hpp"

namespace holdfast::bench::orders {
namespace {

using namespace std::chrono_literals;

constexpr const char* one_sim = R"({"lines":[{"sku":"sim","quantity":1}]})";

void cache_outage(Drill& drill) {
    auto& service = drill.service;
    const auto cache_metric = [&](std::string_view name) {
        return service.metric("api", name, "price-cache");
    };
    Customers first(drill, drill.orders / 2);
    first.reach(0.3);
    const double bypassed = cache_metric("holdfast_fallbacks_total");
    service.cache.kill();
    first.finish();
    drill.report.at_least("lookups that bypassed the dead cache",
                          cache_metric("holdfast_fallbacks_total") - bypassed, 1);

    service.cache.restart();
    drill.await("the cache's breaker to close", [&] {
        return service.ask({"POST /prices", one_sim}).ok() &&
               service.metric("api", "holdfast_breaker_state", R"(state="closed")") == 1;
    });
    const double timeouts = cache_metric("holdfast_timeouts_total");
    ::kill(service.cache.pid(), SIGSTOP);
    Customers(drill, drill.orders - (drill.orders / 2)).finish();
    ::kill(service.cache.pid(), SIGCONT);
    drill.report.at_least("lookups that timed out on the frozen cache",
                          cache_metric("holdfast_timeouts_total") - timeouts, 1);
}

void await_sales(const Drill& drill) {
    drill.await("the sales to be counted", [&] {
        return drill.service.number("select count(*) from sales where tenant <> 'newer'") >=
               drill.tally.acknowledged;
    });
}

void kafka_outage(Drill& drill) {
    Customers customers(drill, drill.orders);
    customers.reach(0.3);
    drill.service.kafka.set_up(false);
    customers.finish();
    drill.drain();
    drill.report.at_least("events held in the outbox, with every order closed",
                          drill.service.number("select count(*) from holdfast.outbox where topic = 'quotes'"),
                          1);
    drill.service.kafka.set_up(true);
    await_sales(drill);
}

void provider_timeouts(Drill& drill) {
    const double found = drill.events("check-done") + drill.events("check-rejected");
    const double late = drill.ledger_entries("too-late");
    const auto calls = [&](std::string_view cause) {
        return drill.service.metric("worker", "holdfast_effects_calls_total",
                                    fmt::format(R"(cause="{}")", cause));
    };
    const double timeouts = calls("timeout");
    const double turned_away = calls("overloaded");
    drill.stall_provider(5, "4s");
    Customers(drill, drill.orders).finish();
    drill.drain();
    std::ignore = testing::eventually([&] { return drill.ledger_entries("too-late") >= late + 5; }, 10s);
    drill.report.at_least("calls that timed out at 2 s", calls("timeout") - timeouts, 10);
    drill.report.at_least("of those, found done by reconciliation",
                          drill.events("check-done") + drill.events("check-rejected") - found, 5);
    drill.report.at_least("of those, arriving after their key was voided",
                          drill.ledger_entries("too-late") - late, 5);
    drill.report.at_least("calls that the bulkhead of 10 made wait", calls("overloaded") - turned_away, 1);
}

void locked_order(Drill& drill) {
    auto& service = drill.service;
    const Queue queue = Client::open(service.store.url()).value().queue("orders");
    check(queue.pause());
    Customers(drill, 1).finish();
    const auto patient = postgres::Pool::open(service.database.url(), {.transaction_timeout = 10min}).value();
    check(patient.transact([&](postgres::Transaction& holder) -> Result<> {
        std::ignore = holder.query("select from orders where state = 'ACCEPTED' for update").value();
        check(queue.resume());
        Customers customers(drill, drill.orders - 1);
        const auto waiters = [&] {
            return service.number(
                "select count(*) from pg_locks where not granted and"
                " locktype = 'transactionid' and waitstart < now() - interval '250ms'");
        };
        drill.await("a worker to meet the lock", [&] { return waiters() > 0; });
        drill.await("it to give up for now", [&] { return waiters() == 0; });
        customers.finish();
        drill.drain(1);
        const double open = service.number("select count(*) from orders where state = 'ACCEPTED'");
        drill.report.at_least("orders held by the lock, past its timeout", open, 1);
        drill.report.at_most("other orders held", open - 1, 0);
        return {};
    }));
}

void broken_schema(Drill& drill) {
    auto& service = drill.service;
    constexpr int changed = 5;
    Customers customers(drill, drill.orders);
    customers.reach(0.3);
    for (int number = 0; number < changed; ++number) {
        const std::string payload = fmt::format(
            R"({{"schema":2,"tenant":"newer","quote":"newer-{}","total":{{"cents":1}}}})", number);
        check(service.pool.transact([&](postgres::Transaction& transaction) {
            return publish(transaction,
                           {.topic = "quotes", .key = std::to_string(number), .payload = payload});
        }));
    }
    customers.finish();
    await_sales(drill);
    const kafka::DeadLetters letters{.cluster = service.kafka.cluster(), .topic = "quotes", .group = "sales"};
    std::uint64_t dead = 0;
    drill.await("the dead letters", [&] {
        dead = letters.list([](const kafka::DeadLetter& /*letter*/) { return Result<>(); }).value();
        return dead >= changed;
    });
    drill.report.at_least("dead letters, with every later event counted", static_cast<double>(dead), changed);

    service.end("sales", SIGTERM);
    service.start("sales", {"--newest-schema", "2"});
    std::ignore = letters.replay().value();
    const auto newer = [&] { return service.number("select count(*) from sales where tenant = 'newer'"); };
    drill.await("the replay", [&] { return newer() >= changed; });
    drill.report.at_least("counted after an upgrade and a replay", newer(), changed);
}

void spent_retries(Drill& drill) {
    auto& service = drill.service;
    const auto await_incidents = [&](int count) {
        drill.await("incidents", [&] {
            return service.number("select count(*) from holdfast.effects where state = 'incident'") >= count;
        });
    };
    const double failed = drill.events("call-failed");
    service.disturb_provider("chaos", R"({"statusCode":408,"method":"POST"})");
    Customers(drill, 1).finish();
    await_incidents(2);
    service.disturb_provider("chaos", "");

    // These two lines do reach the provider, which then cannot say so.
    const double checks = drill.events("check-failed");
    service.disturb_provider("chaos", R"({"fault":"drop-reply","method":"POST","burstCount":2})");
    service.disturb_provider("chaos", R"({"statusCode":500,"method":"GET"})");
    const double unknown = drill.events("call-unknown");
    Customers(drill, 1).finish();
    drill.await("the replies to be lost", [&] { return drill.events("call-unknown") >= unknown + 2; });
    Customers(drill, drill.orders - 2).finish();
    await_incidents(4);
    drill.drain(2);
    drill.report.at_most("calls for each line that spent its R3 cycle",
                         (drill.events("call-failed") - failed) / 2, 3);
    drill.report.at_most("checks for each line that stayed unconfirmed",
                         (drill.events("check-failed") - checks) / 2, 6);

    service.disturb_provider("chaos", "");
    const std::string changes = service.program.must({"incidents", "reconcile", "fulfilment", "--json"});
    drill.report.at_least("incidents resolved by `incidents reconcile`",
                          std::stod(changes.substr(changes.find(R"("changed":)") + 10)), 2);
    drill.report.at_least("incidents resolved by `incidents repair`", drill.repair_incidents(), 2);
}

void noisy_tenant(Drill& drill) {
    std::atomic<int> limited = 0;
    const int others_limited = drill.tally.rate_limited;
    {
        const auto flood = [&](const std::stop_token& stop) {
            for (int sent = 0; sent < 20'000 && (sent < 200 || !stop.stop_requested()); ++sent) {
                const http::Response reply = drill.service.ask({"POST /prices", one_sim, "noisy"});
                limited += reply.status == 429 && http::find_header(reply.headers, "Retry-After") ? 1 : 0;
            }
        };
        const std::array storm{std::jthread(flood), std::jthread(flood), std::jthread(flood),
                               std::jthread(flood)};
        Customers(drill, drill.orders).finish();
    }
    drill.report.at_least("the noisy tenant's 429s, with Retry-After", limited, 100);
    drill.report.at_most("other tenants' 429s", drill.tally.rate_limited - others_limited, 0);
}

void late_outbox(Drill& drill) {
    auto& service = drill.service;
    service.end("queue-relay", SIGTERM);
    Customers(drill, drill.orders / 2).finish();
    service.age_outbox(30min);
    drill.await("exports to be shed", [&] { return service.ask({"GET /sales"}).status == 503; });
    Customers(drill, drill.orders - (drill.orders / 2)).finish();
    drill.report.at_least("orders taken with no relay, and still to be started",
                          service.number("select count(*) from holdfast.outbox where topic = 'orders'"),
                          drill.orders);
    drill.report.at_least("exports shed", service.metric("api", "holdfast_shed_total", R"(priority="5")"), 1);
    drill.report.at_most("orders shed", service.metric("api", "holdfast_shed_total", R"(priority="0")"), 0);
    service.start("queue-relay");
    drill.await("exports to be served again", [&] { return service.ask({"GET /sales"}).ok(); });
}

}  // namespace

std::vector<Scenario> outages() {
    return {{"cache", "Redis is killed during pricing, and later frozen", cache_outage},
            {"kafka", "the brokers stop after quotes are accepted", kafka_outage},
            {"timeout", "the provider times out after it has the request", provider_timeouts},
            {"lock", "an order's row is locked", locked_order},
            {"schema", "events change their schema", broken_schema},
            {"retries", "jobs spend their retries, and checks theirs", spent_retries},
            {"noisy", "one tenant floods pricing", noisy_tenant},
            {"outbox", "the relay stops, and its events are backdated by 30 minutes", late_outbox}};
}

}  // namespace holdfast::bench::orders
