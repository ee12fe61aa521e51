#include <algorithm>

#include <fmt/core.h>

#include "bench/drills/orders/drill.hpp"
#include "core/text.hpp"
#include "core/wait.hpp"
#include "support/eventually.hpp"

namespace holdfast::bench::orders {
namespace {

using namespace std::chrono_literals;
using testing::OrderService;
using testing::text_member;

/// Sends the request until it has an answer, as a careful client would.
http::Response insist(Drill& drill, const OrderService::Ask& ask) {
    const Deadline patience = Deadline::after(30s);
    for (;; std::this_thread::sleep_for(25ms)) {
        http::Response reply = drill.service.ask(ask);
        if (reply.ok()) {
            return reply;
        }
        const bool passing =
            reply.status == 0 || reply.status == 409 || reply.status == 429 || reply.status >= 500;
        if (!passing || patience.expired()) {
            throw std::runtime_error(fmt::format("{} got {} {}", ask.route, reply.status, reply.body));
        }
        ++(reply.status == 429 ? drill.tally.rate_limited : drill.tally.repeats);
    }
}

http::Response send_twice(Drill& drill, const OrderService::Ask& ask, bool together) {
    auto twin =
        std::async(together ? std::launch::async : std::launch::deferred, [&] { return insist(drill, ask); });
    http::Response first = insist(drill, ask);
    const http::Response second = twin.get();
    ++drill.tally.pairs;
    if (first.status != second.status || first.body != second.body ||
        http::find_header(first.headers, "Location") != http::find_header(second.headers, "Location")) {
        ++drill.tally.unlike_pairs;
    }
    return first;
}

void place_order(Drill& drill) {
    const int number = drill.tally.begun++;
    const auto send = [&](const std::string& route, const std::string& body, std::string_view step) {
        return send_twice(
            drill, {route, body, fmt::format("shop-{}", number % 4), fmt::format("{}-{}", step, number)},
            number % 3 != 0);
    };
    // One order in ten has a line that the provider rejects.
    const bool sold_out = number % 10 == 9;
    const int routers = 1 + (number % 5);
    const std::string basket =
        fmt::format(R"({{"lines":[{{"sku":"router","quantity":{}}},{{"sku":"{}","quantity":1}}]}})", routers,
                    sold_out ? "sold-out" : "sim");
    const std::string quoted = send("POST /quotes", basket, "quote").body;
    if (!quoted.starts_with(fmt::format(R"({{"cents":{},)", (routers * 8900) + (sold_out ? 100 : 500)))) {
        ++drill.tally.wrong_prices;
    }
    const std::string quote = text_member(quoted, "quote");
    send(fmt::format("POST /quotes/{}/accept", quote), "", "accept");
    if (send("POST /orders", fmt::format(R"({{"quote":"{}"}})", quote), "order").status == 202) {
        ++drill.tally.acknowledged;
        drill.tally.lines += 2;
    }
}

}  // namespace

Customers::Customers(Drill& drill, int orders) : drill_(drill), orders_(orders) {
    for (int customer = 0; customer < 4; ++customer) {
        customers_.push_back(std::async(std::launch::async, [this] {
            while (taken_++ < orders_) {
                place_order(drill_);
                ++placed_;
            }
        }));
    }
}

void Customers::reach(double share) const {
    drill_.await("the customers' orders", [&] { return placed_ >= share * orders_; });
}

void Customers::finish() {
    for (std::future<void>& customer : customers_) {
        customer.get();
    }
}

Bystander::Bystander(const OrderService& service)
    : thread_([this, &service](const std::stop_token& stop) {
          static std::atomic<int> keys = 0;
          do {
              for (const char* route : {"POST /prices", "POST /quotes"}) {
                  const OrderService::Ask ask{route, R"({"lines":[{"sku":"fibre","quantity":1}]})",
                                              "bystander", std::to_string(keys++), "spare-api"};
                  ++asked_;
                  served_ += service.ask(ask).ok() ? 1 : 0;
              }
          } while (sleep_unless_stopped(50ms, stop));
      }) {}

double Bystander::served() {
    thread_ = {};
    return 100.0 * served_ / asked_;
}

void Drill::await(std::string_view what, const std::function<bool()>& condition) const {
    const Deadline patience = Deadline::after(30s + (orders * 40ms));
    for (; !condition(); std::this_thread::sleep_for(20ms)) {
        if (patience.expired()) {
            throw std::runtime_error(fmt::format("waited in vain for {}{}", what, service.last_words()));
        }
    }
}

void Drill::drain(int left) const {
    await("the orders to close",
          [&] { return service.number("select count(*) from orders where state = 'ACCEPTED'") <= left; });
}

double Drill::events(std::string_view event) const {
    return service.number(
        fmt::format("select count(*) from holdfast.effect_history where event = '{}'", event));
}

double Drill::ledger_entries(std::string_view event) const {
    return static_cast<double>(std::ranges::count_if(
        service.ledger(), [&](const std::string& entry) { return text_member(entry, "event") == event; }));
}

void Drill::stall_provider(int calls, std::string_view time) const {
    for (const char* when : {"after", "before"}) {
        service.disturb_provider("stall",
                                 fmt::format(R"({{"when":"{}","count":{},"time":"{}"}})", when, calls, time));
    }
}

void Drill::drain_with_repairs() {
    await("the orders to close", [&] {
        if (service.number("select count(*) from holdfast.effects where state = 'incident'") > 0) {
            repair_incidents();
        }
        return service.number("select count(*) from orders where state = 'ACCEPTED'") == 0;
    });
}

int Drill::repair_incidents() {
    const std::string url = service.database.url();
    const std::string listed = service.program.must({"incidents", "list", "--json", "--database", url});
    int count = 0;
    for (const std::string_view line : split(trim(listed), '\n')) {
        if (const std::string_view opening = R"({"id":)"; line.starts_with(opening)) {
            const std::string id(line.substr(opening.size(), line.find(',') - opening.size()));
            service.program.must({"incidents", "repair", id, "retry", "--by", "drill", "--reason",
                                  "the fault is over", "--database", url});
            ++count;
        }
    }
    repairs += count;
    return count;
}

}  // namespace holdfast::bench::orders
