#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <thread>

#include "bench/support/report.hpp"
#include "support/order_service.hpp"

namespace holdfast::bench::orders {

/// What the customers have seen, in all scenarios.
struct Tally {
    std::atomic<int> begun = 0;
    std::atomic<int> acknowledged = 0;
    std::atomic<int> lines = 0;
    /// Pairs of requests with one key, and those whose two answers differed.
    std::atomic<int> pairs = 0;
    std::atomic<int> unlike_pairs = 0;
    /// Requests that had no reply, a 409 or a 5xx, and were sent again.
    std::atomic<int> repeats = 0;
    std::atomic<int> rate_limited = 0;
    std::atomic<int> wrong_prices = 0;
};

struct Drill {
    Report& report;
    /// In each scenario.
    int orders;
    testing::OrderService service{{"fsync=on", "synchronous_commit=on", "full_page_writes=on"}};
    Tally tally{};
    int repairs = 0;

    /// Throws if `condition` does not come true in time.
    void await(std::string_view what, const std::function<bool()>& condition) const;
    /// Waits until no more than `left` orders are open.
    void drain(int left = 0) const;
    /// How often the effects' audit trail has this event.
    [[nodiscard]] double events(std::string_view event) const;
    [[nodiscard]] double ledger_entries(std::string_view event) const;
    /// Makes so many calls linger at the provider, both before and after it ships.
    void stall_provider(int calls, std::string_view time) const;
    /// Retries each incident with the program, as an operator would, and returns how many there were.
    int repair_incidents();
    /// As `drain`, with an operator at hand.
    void drain_with_repairs();
};

/// Customers of four tenants who each get a quote, accept it and order it, sending every request twice.
class Customers {
public:
    Customers(Drill& drill, int orders);

    /// Returns once this share of the orders is acknowledged.
    void reach(double share) const;
    void finish();

private:
    Drill& drill_;
    int orders_;
    std::atomic<int> taken_ = 0;
    std::atomic<int> placed_ = 0;
    std::vector<std::future<void>> customers_;
};

/// Another tenant, who gets a price and a quote over and over from the second API, and never retries.
class Bystander {
public:
    explicit Bystander(const testing::OrderService& service);

    /// Stops, and returns the percentage of its requests that were served.
    [[nodiscard]] double served();

private:
    int asked_ = 0;
    int served_ = 0;
    std::jthread thread_;
};

/// Each places `drill.orders` orders, reports proof that its fault struck, and mends it.
struct Scenario {
    std::string name;
    std::string title;
    std::function<void(Drill&)> run;
    /// Whether the fault may touch everyone.
    bool global = false;
};

[[nodiscard]] std::vector<Scenario> outages();
[[nodiscard]] std::vector<Scenario> kills();

/// Compares what the customers were told, the database and the provider's ledger.
void audit(Drill& drill);

}  // namespace holdfast::bench::orders
