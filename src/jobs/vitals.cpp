#include "jobs/vitals.hpp"

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/text.hpp"

namespace holdfast::detail {
namespace {

/// A worker calls the store four times a second, so a longer silence is an outage that has not timed out yet.
constexpr std::chrono::seconds longest_silence{5};

constinit Mutex slot_limits_mutex;

SlotLimits& slot_limits() HOLDFAST_REQUIRES(slot_limits_mutex) {
    // Never destroyed, as threads may still use it while the process exits.
    static auto* const limits = new SlotLimits;
    return *limits;
}

void apply_slot_limits(Vitals* worker) HOLDFAST_REQUIRES(slot_limits_mutex) {
    std::size_t most = slot_limits().all;
    for (const Queue& queue : worker->queues) {
        if (const auto limit = slot_limits().by_queue.find(queue.name());
            limit != slot_limits().by_queue.end()) {
            most = std::min(most, limit->second);
        }
    }
    worker->slot_limit = most;
}

/// Cheaper than an atomic addition, for a number that has one writer.
void add_alone(std::atomic<std::uint64_t>& number, std::uint64_t amount = 1) {
    number.store(number.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

}  // namespace

void limit_slots(SlotLimits limits) {
    const Lock lock(slot_limits_mutex);
    slot_limits() = std::move(limits);
    RunningWorkers::global().for_each(apply_slot_limits);
}

Vitals::Vitals(const std::vector<Queue>& its_queues, const WorkerOptions& its_options)
    : queues(its_queues), options(its_options) {
    for (const Queue& queue : queues) {
        const auto runs = [&](const char* outcome) {
            return &Metrics::global().counter("holdfast_job_runs_total", "Runs of jobs, by how they ended.",
                                              {{"queue", queue.name()}, {"outcome", outcome}});
        };
        per_queue_.push_back({.completed = runs("completed"),
                              .failed = runs("failed"),
                              .retried = runs("retried"),
                              .postponed = runs("postponed"),
                              .lost = runs("lost"),
                              .durations = &Metrics::global().histogram(
                                  "holdfast_job_duration_seconds",
                                  "The time from a job's claim to its result.", {{"queue", queue.name()}})});
    }
}

std::vector<std::shared_ptr<void>> Vitals::publish() {
    const Lock lock(slot_limits_mutex);
    apply_slot_limits(this);
    Metrics& metrics = Metrics::global();
    return {RunningWorkers::global().add(this),
            watch_health([this] { return health(std::chrono::steady_clock::now()); }),
            metrics.gauge("holdfast_worker_slots", "Jobs that this process's workers may hold.", {},
                          [this] { return static_cast<double>(slots()); }),
            metrics.gauge("holdfast_worker_slots_in_use", "Jobs that they hold.", {},
                          [this] { return static_cast<double>(held); })};
}

Health Vitals::health(SteadyTime now) const {
    const auto trouble = [&](Health::State state, std::string_view what) {
        return Health{state, fmt::format("the worker of '{}' {}", printable(queues.front().name()), what)};
    };
    if (now - ticked_at.load() > options.stuck_after) {
        return trouble(Health::State::stuck, "has stood still for " + format_duration(options.stuck_after));
    }
    if (now - options.stuck_after > ignored_since.load()) {
        return trouble(Health::State::stuck, "has a handler that was told to stop, and has not for " +
                                                 format_duration(options.stuck_after));
    }
    if (draining) {
        return trouble(Health::State::not_ready, "is shutting down");
    }
    if (in_outage || answered_at.load() == SteadyTime{} || now - answered_at.load() > longest_silence) {
        return trouble(Health::State::not_ready, "is waiting for the store");
    }
    return {};
}

void Vitals::count(const JobWrite& write, const std::string& tenant, std::chrono::nanoseconds time) {
    const QueueMetrics& queue = per_queue_[write.lease.queue];
    Tally& tally = tallies_[write.lease.queue];
    queue.durations->observe(time);
    add_alone(tally.runs);
    add_alone(tally.nanoseconds, static_cast<std::uint64_t>(time.count()));
    if (std::holds_alternative<Complete>(write.settlement)) {
        add_alone(tally.completed);
        queue.completed->add();
        return;
    }
    const bool for_good = std::holds_alternative<Fail>(write.settlement);
    const bool retried = std::holds_alternative<Retry>(write.settlement);
    add_alone(tally.failed, for_good ? 1 : 0);
    Counter* const runs_again = retried ? queue.retried : queue.postponed;
    (for_good ? queue.failed : runs_again)->add();
    if (!tenant.empty() && (for_good || retried)) {
        Metrics::global()
            .counter("holdfast_tenant_failures_total", "Failed attempts of a tenant's jobs.",
                     {{"tenant", tenant}})
            .add();
    }
}

}  // namespace holdfast::detail
