// Twenty minutes of mixed load and faults on each store, both at once. Usage: drill-soak [LENGTH]

#include "soak/soak.hpp"

#include <algorithm>
#include <future>
#include <span>

#include <holdfast/core/units.hpp>

#include "bench/support/report.hpp"
#include "support/seed.hpp"

namespace holdfast::bench {
namespace {

using testing::SoakOutcome;

/// The first quarter warms up. A leak would make the last stand well above the second.
void report_growth(Report& report, const std::string& what, std::span<const SoakOutcome::Sample> samples,
                   double SoakOutcome::Sample::* figure, double unit) {
    const std::size_t quarter = samples.size() / 4;
    const auto middle_of = [&](std::span<const SoakOutcome::Sample> part) {
        std::vector<double> figures;
        std::ranges::transform(part, std::back_inserter(figures), figure);
        return median(figures) / unit;
    };
    const double early = middle_of(samples.subspan(quarter, quarter));
    Report::note(what + ", second quarter", early);
    report.at_most(what + ", last quarter", middle_of(samples.last(quarter)), (early * 1.1) + 1);
}

void report_soak(Report& report, const std::string& store, const SoakOutcome& outcome) {
    const auto number = [](auto count) { return static_cast<double>(count); };
    for (const auto& [kind, count] : outcome.faults) {
        Report::note((store + ": ").append(kind), count);
    }
    const auto& verdict = outcome.verdict;
    Report::note(store + ": jobs acknowledged", number(verdict.acknowledged));
    report.at_most(store + ": lost", number(verdict.lost), 0);
    report.at_most(store + ": added, saved or completed twice", number(verdict.doubled), 0);
    report.at_most(store + ": run although refused, or too early", number(verdict.wrongly_run), 0);
    report.at_most(store + ": failed or left over", number(outcome.unfinished), 0);
    Report::note(store + ": runs repeated", number(verdict.repeats));
    report.at_most(store + ": of those, beyond a fault's jobs in flight", number(verdict.unexplained_repeats),
                   0);
    report_growth(report, store + ": a worker's MiB", outcome.samples, &SoakOutcome::Sample::resident_bytes,
                  1 << 20);
    report_growth(report, store + ": its descriptors", outcome.samples, &SoakOutcome::Sample::descriptors, 1);
    report_growth(report, store + ": the store's MiB", outcome.samples, &SoakOutcome::Sample::store_bytes,
                  1 << 20);
}

}  // namespace
}  // namespace holdfast::bench

int main(int count, char** words) {
    using namespace holdfast;
    return bench::measure("A soak under faults", [&](bench::Report& report) {
        const testing::Soak embedded{.length = parse_duration(count > 1 ? words[1] : "20m").value(),
                                     .lease = std::chrono::seconds{2},
                                     .seed = testing::test_seed(1)};
        testing::Soak redis = embedded;
        redis.on_redis = true;
        auto on_redis = std::async(std::launch::async, testing::run_soak, redis);
        bench::report_soak(report, "SQLite", testing::run_soak(embedded));
        bench::report_soak(report, "Redis", on_redis.get());
    });
}
