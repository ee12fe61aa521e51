// What one tenant costs the others, on both stores. `bench-tenants WORD` runs only the parts with that name.

#include <fmt/core.h>

#include <holdfast/holdfast.hpp>

#include "bench/support/hidden_quota.hpp"
#include "bench/support/report.hpp"
#include "support/backend.hpp"

namespace holdfast::bench {
namespace {

using namespace std::chrono_literals;

constexpr int backlog = 100'000;
constexpr int rounds = 3;

/// A new store with one queue.
struct TenantStore {
    explicit TenantStore(const std::string& kind) : backend(testing::make_backend(kind)) {}

    /// Adds `count` jobs with 100-byte payloads, whose tenants `tenant_of(number)` names.
    template <class TenantOf>
    void add(int count, TenantOf tenant_of) const {
        std::vector<JobSpec> jobs;
        jobs.reserve(static_cast<std::size_t>(count));
        for (int number = 0; number < count; ++number) {
            jobs.push_back({.data = fmt::format("\"{:98}\"", number), .opts = {.tenant = tenant_of(number)}});
        }
        std::ignore = queue.add_bulk(jobs).value();
    }
    void add_for(const std::string& tenant, int count) const {
        add(count, [&](int /*number*/) { return tenant; });
    }

    /// Runs `handler` at concurrency 100 until `count` jobs for which it returns true have run. Returns how
    /// many of those ran in a second.
    template <class Counts>
    double rate_of(int count, Counts handler) const {
        std::stop_source stop;
        std::atomic<int> left = count;
        const auto run = [&](Job& job) -> JobResult {
            if (handler(job) && --left == 0) {
                stop.request_stop();
            }
            return "null";
        };
        return count / seconds_for([&] {
                   std::ignore = Worker(queue, run, {.concurrency = 100}).run(stop.get_token()).value();
               });
    }
    [[nodiscard]] double rate_of(int count) const {
        return rate_of(count, [](const Job& /*job*/) { return true; });
    }

    /// Has one of the tenant's jobs throttled for an hour.
    void cool_down() const {
        std::stop_source stop;
        const auto throttle = [&](Job& /*job*/) -> JobResult {
            stop.request_stop();
            return fail(Error::throttled("429", 1h));
        };
        std::ignore = Worker(queue, throttle).run(stop.get_token()).value();
    }

    std::unique_ptr<testing::Backend> backend;
    Queue queue = backend->open().queue("q");
};

void overtake(Report& report, const std::string& kind) {
    const TenantStore store(kind);
    store.add_for("a", backlog);
    store.add_for("b", 100);
    std::ignore = store.rate_of(100, [](const Job& job) { return job.options().tenant == "b"; });
    const auto of_a = store.queue.status().value().count(JobState::completed) - 100;
    report.at_most(kind + ": A's jobs done by the end of B's 100, added last", static_cast<double>(of_a),
                   1000);
}

void beside_a_cooldown(Report& report, const std::string& kind) {
    constexpr int jobs = 30'000;
    const TenantStore solo(kind);
    const TenantStore shared(kind);
    shared.add_for("a", backlog);
    shared.cool_down();
    std::vector<double> shares;
    for (int round = 0; round < 5; ++round) {
        solo.add_for("b", jobs);
        const double alone = solo.rate_of(jobs);
        shared.add_for("b", jobs);
        shares.push_back(
            100 * shared.rate_of(jobs, [](const Job& job) { return job.options().tenant == "b"; }) / alone);
    }
    report.at_least(kind + ": B's share of its solo rate while A cools down", median(shares), 90, "%");
    report.at_most(
        kind + ": A's jobs that started meanwhile",
        backlog - 1.0 - static_cast<double>(shared.queue.status().value().count(JobState::waiting)), 0);
}

void many_tenants(Report& report, const std::string& kind) {
    const auto rate_with = [&](int tenants) {
        const TenantStore store(kind);
        store.add(backlog,
                  [&](int number) { return tenants > 0 ? fmt::format("tenant-{}", number % tenants) : ""; });
        return store.rate_of(backlog);
    };
    std::vector<double> none;
    std::vector<double> many;
    for (int round = 0; round < rounds; ++round) {
        none.push_back(rate_with(0));
        many.push_back(rate_with(10'000));
    }
    report.ratio(kind + ": 100,000 jobs of 10,000 tenants", median(many), "no tenants", median(none), 0.5);
    Report::note(kind + ": 100,000 jobs of 10 tenants", rate_with(10), "/s");
}

void hidden_quota(Report& report, const std::string& kind) {
    for (const bool remember : {false, true}) {
        // Both stores decide alike, so one quota is enough for the slower.
        for (const double quota : kind == "sqlite" ? std::vector{12.0, 70.0, 180.0} : std::vector{40.0}) {
            const auto backend = testing::make_backend(kind);
            const QuotaOutcome outcome = simulate_hidden_quota(
                backend->url(), {.rate = {.max = 500}, .adaptive = {.remember = remember}}, quota, 2027);
            const std::string what =
                fmt::format("{}, simulated, {}/s, {}", kind, quota, remember ? "remember" : "defaults");
            report.at_least(what + ": share of the quota", outcome.share_of_quota, remember ? 85 : 50, "%");
            report.at_most(what + ": throttled", outcome.throttled, 2, "%");
            Report::note("  once the limit had come down to the quota", outcome.throttled_once_down, "%");
        }
    }
}

}  // namespace
}  // namespace holdfast::bench

int main(int count, char** words) {
    using namespace holdfast::bench;
    return measure("Tenants", [&](Report& report) {
        for (const auto& [name, part] : {std::pair{"overtake", &overtake},
                                         {"cooldown", &beside_a_cooldown},
                                         {"many", &many_tenants},
                                         {"quota", &hidden_quota}}) {
            for (const std::string kind : {"sqlite", "redis"}) {
                if (count < 2 || (kind + "-" + name).find(words[1]) != std::string::npos) {
                    part(report, kind);
                }
            }
        }
    });
}
