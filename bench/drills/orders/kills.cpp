// `kill -9` of each process, amid its work.

#include <csignal>

#include <fmt/core.h>

#include "bench/drills/orders/drill.hpp"

namespace holdfast::bench::orders {
namespace {

void kill_role(Drill& drill, const std::string& role) {
    drill.report.at_least("died of SIGKILL", drill.service.end(role, SIGKILL) == 128 + SIGKILL ? 1 : 0, 1);
}

/// Returns once four calls are at the provider: two that it has shipped, and two that it will.
void hold_calls(Drill& drill, const Customers& customers) {
    customers.reach(0.2);
    drill.stall_provider(2, "1500ms");
    drill.await("calls to be under way", [&] {
        return drill.service.number(
                   "select count(*) from holdfast.effects where state = 'sending'"
                   " and sent_at < now() - interval '100ms'") >= 4;
    });
}

void kill_api(Drill& drill) {
    Customers customers(drill, drill.orders);
    customers.reach(0.3);
    const int repeats = drill.tally.repeats;
    kill_role(drill, "api");
    drill.service.start("api");
    customers.finish();
    drill.report.at_least("requests that had to be sent again", drill.tally.repeats - repeats, 1);
}

void kill_worker(Drill& drill) {
    const double expired = drill.events("call-expired");
    Customers customers(drill, drill.orders);
    hold_calls(drill, customers);
    kill_role(drill, "worker");
    drill.service.start("worker");
    customers.finish();
    drill.drain();
    drill.report.at_least("calls that it left in doubt", drill.events("call-expired") - expired, 4);
}

void kill_provider(Drill& drill) {
    const double unknown = drill.events("call-unknown");
    const auto refused = [&] {
        return drill.service.metric("worker", "holdfast_effects_calls_total", "circuit-open");
    };
    const double refused_before = refused();
    Customers customers(drill, drill.orders);
    hold_calls(drill, customers);
    kill_role(drill, "provider");
    customers.finish();
    drill.await("the breaker to open", [&] { return refused() > refused_before; });
    drill.service.start("provider");
    drill.report.at_least("calls that it left in doubt", drill.events("call-unknown") - unknown, 4);
    drill.report.at_least("calls that the open breaker made wait", refused() - refused_before, 1);

    // A line may have spent its three attempts before the breaker opened.
    const int repairs = drill.repairs;
    drill.drain_with_repairs();
    Report::note("incidents repaired", drill.repairs - repairs);
}

/// For a process between the outbox and its readers, whose absence shows as a backlog.
std::function<void(Drill&)> kill_carrier(const std::string& role, const std::string& backlog) {
    return [=](Drill& drill) {
        Customers customers(drill, drill.orders);
        customers.reach(0.3);
        kill_role(drill, role);
        customers.finish();
        drill.report.at_least("events left for its successor", drill.service.number(backlog), 1);
        drill.service.start(role);
    };
}

void kill_store(Drill& drill) {
    Customers customers(drill, drill.orders);
    hold_calls(drill, customers);
    drill.service.store.kill();
    customers.finish();
    drill.report.at_least("orders left open while it was away",
                          drill.service.number("select count(*) from orders where state = 'ACCEPTED'"), 1);
    drill.service.store.restart();
}

void kill_database(Drill& drill) {
    const auto started = [&] {
        return drill.service.number("select extract(epoch from pg_postmaster_start_time())");
    };
    const double first_start = started();
    Customers customers(drill, drill.orders);
    hold_calls(drill, customers);

    const double expired = drill.events("call-expired");
    drill.service.database.kill();
    // Long enough for the held calls to return, and to give up on recording their answers.
    std::this_thread::sleep_for(std::chrono::seconds{6});
    drill.service.database.start();
    customers.finish();
    drill.report.at_least("restarts", started() > first_start ? 1 : 0, 1);
    drill.drain();
    drill.report.at_least("calls that it left in doubt", drill.events("call-expired") - expired, 4);
}

}  // namespace

std::vector<Scenario> kills() {
    const auto in_outbox = [](std::string_view topic) {
        return fmt::format("select count(*) from holdfast.outbox where topic = '{}'", topic);
    };
    return {
        {"kill-sales", "kill -9 of the Kafka consumer",
         kill_carrier("sales", "select count(*) from orders where quote not in (select quote from sales)")},
        {"kill-kafka-relay", "kill -9 of the relay to Kafka",
         kill_carrier("kafka-relay", in_outbox("quotes"))},
        {"kill-queue-relay", "kill -9 of the relay to the queue",
         kill_carrier("queue-relay", in_outbox("orders"))},
        {"kill-api", "kill -9 of one of two APIs", kill_api},
        {"kill-worker", "kill -9 of the worker, with calls under way", kill_worker},
        {"kill-provider", "kill -9 of the provider, with calls under way", kill_provider},
        {"kill-store", "kill -9 of the job store's Redis, with calls under way", kill_store},
        {"kill-postgres", "kill -9 of PostgreSQL, with calls under way", kill_database, true}};
}

}  // namespace holdfast::bench::orders
