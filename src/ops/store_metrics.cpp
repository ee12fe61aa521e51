#include "ops/store_metrics.hpp"

#include <algorithm>
#include <set>

#include "core/try.hpp"
#include "jobs/store.hpp"
#include "jobs/vitals.hpp"
#include "ops/queue_wait.hpp"
#include "ops/tenant_pages.hpp"

namespace holdfast::ops {

Result<std::vector<std::string>> StoreMetrics::queue_names() {
    if (all_queues_) {
        // On Redis, finding the queues scans every key.
        if (const SteadyTime now = std::chrono::steady_clock::now(); now >= list_again_at_) {
            listed_ = HOLDFAST_TRY(client_.queues());
            list_again_at_ = now + std::chrono::seconds{30};
        }
        return listed_;
    }
    std::set<std::string> names;
    detail::RunningWorkers::global().for_each([&](const detail::Vitals* worker) {
        for (const Queue& queue : worker->queues) {
            if (&queue.client().store() == &client_.store()) {
                names.insert(queue.name());
            }
        }
    });
    return std::vector(names.begin(), names.end());
}

Result<> StoreMetrics::refresh() {
    const WallTime now = HOLDFAST_TRY(client_.store().now());
    for (const std::string& name : HOLDFAST_TRY(queue_names())) {
        HOLDFAST_TRY(read_queue(client_.queue(name), now));
    }
    gauges_.drop_stale();
    return std::chrono::steady_clock::now() >= read_tenants_at_ ? read_tenants() : Result<>();
}

Result<> StoreMetrics::read_tenants() {
    constexpr std::size_t most_shown = 200;
    const auto is_held = [](const TenantStatus& tenant) {
        return tenant.cooldown > Duration{} || tenant.probing;
    };
    const SteadyTime began = std::chrono::steady_clock::now();
    std::vector<TenantStatus> shown;
    HOLDFAST_TRY(for_each_tenant_page(Tenants(client_), [&](const std::vector<TenantStatus>& page) {
        shown.insert(shown.end(), page.begin(), page.end());
        std::ranges::sort(shown, std::greater{}, [&](const TenantStatus& tenant) {
            return std::pair(is_held(tenant), tenant.backlog + tenant.active);
        });
        shown.resize(std::min(shown.size(), most_shown));
        return Result<>();
    }));
    for (const TenantStatus& tenant : shown) {
        const Labels named{{"tenant", tenant.name}};
        tenant_gauges_.set("holdfast_tenant_backlog", "A tenant's jobs that have yet to run.", named,
                           static_cast<double>(tenant.backlog));
        tenant_gauges_.set("holdfast_tenant_active", "Those that are running.", named,
                           static_cast<double>(tenant.active));
        tenant_gauges_.set("holdfast_tenant_held", "1 during a cooldown, or behind an open breaker.", named,
                           is_held(tenant) ? 1 : 0);
        tenant_gauges_.set("holdfast_tenant_concurrency_limit", "The concurrency in force; 0 for none.",
                           named, tenant.concurrency);
        tenant_gauges_.set("holdfast_tenant_rate_limit", "The starts allowed each second; 0 for no limit.",
                           named,
                           tenant.rate.max / std::chrono::duration<double>(tenant.rate.window).count());
    }
    tenant_gauges_.drop_stale();
    // However many there are, reading them takes a hundredth of the time at most.
    read_tenants_at_ = began + 100 * (std::chrono::steady_clock::now() - began);
    return {};
}

Result<> StoreMetrics::read_queue(const Queue& queue, WallTime now) {
    const QueueStatus status = HOLDFAST_TRY(queue.status());
    const Labels named{{"queue", queue.name()}};
    for (const JobState state : job_states) {
        gauges_.set("holdfast_queue_jobs", "Jobs in each state.",
                    {{"queue", queue.name()}, {"state", std::string(to_string(state))}},
                    static_cast<double>(status.count(state)));
    }
    gauges_.set("holdfast_queue_paused", "1 while the queue is paused.", named, status.paused ? 1 : 0);
    const std::chrono::duration<double> wait = HOLDFAST_TRY(queue_wait(queue, now));
    gauges_.set("holdfast_queue_wait_seconds", "The time since the next job was added, fell due or last ran.",
                named, wait.count());
    return read_dead_letters(queue, status.count(JobState::failed));
}

Result<> StoreMetrics::read_dead_letters(const Queue& queue, std::uint64_t count) {
    constexpr std::size_t newest = 200;
    std::map<std::string, std::uint64_t> by_tenant{{"", count}};
    if (count > 0) {
        for (const JobRecord& job : HOLDFAST_TRY(queue.list({.state = JobState::failed,
                                                             .limit = std::min(newest, count),
                                                             .reverse = true,
                                                             .brief = true}))) {
            --by_tenant[""];
            ++by_tenant[job.tenant];
        }
    }
    for (const auto& [tenant, jobs] : by_tenant) {
        gauges_.set("holdfast_dead_letters",
                    "Failed jobs. The newest 200 of a queue are told apart by tenant.",
                    {{"queue", queue.name()}, {"tenant", tenant}}, static_cast<double>(jobs));
    }
    return {};
}

}  // namespace holdfast::ops
