// The order service under one fault after another.
//
// HOLDFAST_SCENARIOS=cache,kill-worker picks scenarios, and HOLDFAST_ORDERS=20 the orders in each.

#include <algorithm>

#include <fmt/core.h>

#include "bench/drills/orders/drill.hpp"
#include "core/text.hpp"

namespace holdfast::bench::orders {
namespace {

std::vector<Scenario> chosen_scenarios() {
    std::vector<Scenario> all = outages();
    std::ranges::move(kills(), std::back_inserter(all));
    const auto names = environment_variable("HOLDFAST_SCENARIOS");
    if (!names) {
        return all;
    }
    std::vector<Scenario> chosen;
    for (const std::string_view name : split(*names, ',')) {
        const auto scenario = std::ranges::find(all, name, &Scenario::name);
        if (scenario == all.end()) {
            throw std::runtime_error(fmt::format("there is no scenario '{}'", name));
        }
        chosen.push_back(*scenario);
    }
    return chosen;
}

void run_drill(Report& report) {
    const std::vector<Scenario> scenarios = chosen_scenarios();
    const int orders = parse_number<int>(environment_variable("HOLDFAST_ORDERS").value_or("125")).value_or(0);
    if (orders < 20 || orders > 10'000) {
        throw std::runtime_error("HOLDFAST_ORDERS must be from 20 to 10000");
    }
    Drill drill{.report = report, .orders = orders};
    drill.service.start("spare-api");
    for (const Scenario& scenario : scenarios) {
        fmt::print("\n {}: {}\n", scenario.name, scenario.title);
        Bystander bystander(drill.service);
        const double seconds = seconds_for([&] { scenario.run(drill), drill.drain(); });
        if (scenario.global) {
            Report::note("another tenant's prices and quotes served", bystander.served(), "%");
        } else {
            report.at_least("another tenant's prices and quotes served", bystander.served(), 100, "%");
        }
        Report::note("until every order was closed", seconds, "s");
    }
    fmt::print("\n In all\n");
    report.at_least("orders acknowledged", drill.tally.acknowledged,
                    orders * static_cast<double>(scenarios.size()));
    audit(drill);
}

}  // namespace
}  // namespace holdfast::bench::orders

int main() {
    return holdfast::bench::measure("The order service", holdfast::bench::orders::run_drill);
}
