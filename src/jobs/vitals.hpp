#pragma once

#include <atomic>
#include <limits>

#include <holdfast/core/health.hpp>
#include <holdfast/core/metrics.hpp>
#include <holdfast/jobs/worker.hpp>

#include "core/registry.hpp"
#include "jobs/session.hpp"

namespace holdfast::detail {

/// What a running worker shows of itself: its health, its metrics and its load. None of it needs the engine's
/// lock, so a stuck engine can still be seen.
class Vitals {
public:
    Vitals(const std::vector<Queue>& its_queues, const WorkerOptions& its_options);

    /// Makes it part of the process's health, gauges and `RunningWorkers`, until the result is destroyed.
    [[nodiscard]] std::vector<std::shared_ptr<void>> publish();

    [[nodiscard]] Health health(SteadyTime now) const;
    /// How many jobs it may hold now.
    [[nodiscard]] std::size_t slots() const {
        return std::min(options.concurrency, slot_limit.load(std::memory_order_relaxed));
    }

    /// What this worker has done in one queue. Only the holder of the engine's lock writes it.
    struct Tally {
        std::atomic<std::uint64_t> completed = 0;
        std::atomic<std::uint64_t> failed = 0;
        std::atomic<std::uint64_t> runs = 0;
        std::atomic<std::uint64_t> nanoseconds = 0;
    };
    [[nodiscard]] const Tally& tally(std::size_t queue) const { return tallies_[queue]; }

    /// Counts a settlement that the store has applied, of a job that was held for `time`.
    void count(const JobWrite& write, const std::string& tenant, std::chrono::nanoseconds time);
    void count_loss(const Lease& lease) const { per_queue_[lease.queue].lost->add(); }

    const std::vector<Queue>& queues;
    const WorkerOptions& options;

    /// An operator's.
    std::atomic<std::size_t> slot_limit = std::numeric_limits<std::size_t>::max();
    std::atomic<std::size_t> held = 0;

    /// When the engine last kept time, and last heard from the store.
    std::atomic<SteadyTime> ticked_at{std::chrono::steady_clock::now()};
    std::atomic<SteadyTime> answered_at{};
    /// Since when a handler that is still running has been told to give up.
    std::atomic<SteadyTime> ignored_since{SteadyTime::max()};
    std::atomic<bool> in_outage = false;
    std::atomic<bool> draining = false;

private:
    struct QueueMetrics {
        Counter* completed;
        Counter* failed;
        Counter* retried;
        Counter* postponed;
        Counter* lost;
        Histogram* durations;
    };

    std::vector<QueueMetrics> per_queue_;
    std::vector<Tally> tallies_{queues.size()};
};

using RunningWorkers = Registry<Vitals*>;

struct SlotLimits {
    std::size_t all = std::numeric_limits<std::size_t>::max();
    /// For each worker that serves the queue.
    std::map<std::string, std::size_t> by_queue{};
};

/// Replaces an operator's limits on this process's workers, those that start later too.
void limit_slots(SlotLimits limits);

}  // namespace holdfast::detail
