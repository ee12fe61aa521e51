#include "dashboard/readings.hpp"

#include <algorithm>

#include <holdfast/ops/processes.hpp>

#include "core/try.hpp"
#include "jobs/store.hpp"
#include "ops/queue_wait.hpp"

namespace holdfast::dashboard {
namespace {

Result<Reading> read_counts(const Queue& queue) {
    detail::Store& store = queue.client().store();
    const auto before = HOLDFAST_TRY(store.totals(queue.name()));
    Reading reading{.taken = std::chrono::steady_clock::now(), .status = HOLDFAST_TRY(queue.status())};
    const auto after = HOLDFAST_TRY(store.totals(queue.name()));
    reading.completed = {reading.status.count(JobState::completed), before.completed, after.completed};
    reading.failed = {reading.status.count(JobState::failed), before.failed, after.failed};
    return reading;
}

}  // namespace

std::uint64_t Ended::since(const Ended& earlier) const {
    if (total < earlier.total) {
        // The queue was destroyed, and has begun again.
        return total;
    }
    // BullMQ's workers add to no total. What has piled up beyond all that the total can explain is theirs.
    const std::uint64_t explained = earlier.kept + (total - std::min(earlier.total_before, total));
    return total - earlier.total + (kept - std::min(kept, explained));
}

Point Reading::since(const Reading& earlier) const {
    return {.span = std::max(std::chrono::round<Duration>(taken - earlier.taken), Duration{1}),
            .completed = completed.since(earlier.completed),
            .failed = failed.since(earlier.failed),
            .wait = wait,
            .waiting = status.count(JobState::waiting),
            .active = status.count(JobState::active),
            .delayed = status.count(JobState::delayed)};
}

Result<Round> Reader::read(const std::vector<std::string>& queues) {
    progress_at_ = std::chrono::steady_clock::now();
    Result<Round> round = read_round(queues);
    progress_at_ = SteadyTime::max();
    return round;
}

Duration Reader::silence() const {
    const SteadyTime now = std::chrono::steady_clock::now();
    return std::chrono::round<Duration>(now - std::min(progress_at_.load(), now));
}

Result<Round> Reader::read_round(const std::vector<std::string>& queues) {
    const WallTime now = HOLDFAST_TRY(client_.store().now());
    const std::set<std::string> tenants = HOLDFAST_TRY(next_tenants());
    Round round;
    for (const std::string& name : queues) {
        Result<Reading> reading = read_queue(client_.queue(name), now, tenants);
        if (!reading && reading.error().kind != ErrorKind::permanent) {
            return fail(reading.error());
        }
        round.queues.emplace(name, std::move(reading));
        progress_at_ = std::chrono::steady_clock::now();
    }
    round.runs = HOLDFAST_TRY(new_runs());
    return round;
}

Result<std::set<std::string>> Reader::next_tenants() {
    const auto page = HOLDFAST_TRY(Tenants(client_).list(tenant_page_));
    tenant_page_.after = page.size() == tenant_page_.limit ? page.back().name : "";
    std::set<std::string> names;
    for (const TenantStatus& tenant : page) {
        if (tenant.backlog > 0) {
            names.insert(tenant.name);
        }
    }
    return names;
}

Result<Reading> Reader::read_queue(const Queue& queue, WallTime now, std::set<std::string> tenants) {
    Reading reading = HOLDFAST_TRY(read_counts(queue));
    if (const auto slowest = slowest_tenants_.extract(queue.name())) {
        tenants.insert(slowest.mapped());
    }
    if (reading.status.count(JobState::waiting) == 0) {
        return reading;
    }
    reading.wait = HOLDFAST_TRY(ops::queue_wait(queue, now));
    Duration longest{};
    for (const std::string& tenant : tenants) {
        if (const Duration wait = HOLDFAST_TRY(ops::queue_wait(queue, now, tenant)); wait > longest) {
            longest = wait;
            slowest_tenants_[queue.name()] = tenant;
        }
    }
    reading.wait = std::max(reading.wait, longest);
    return reading;
}

Result<std::map<std::string, Runs>> Reader::new_runs() {
    Reports reports;
    for (const ops::ProcessRecord& process : HOLDFAST_TRY(ops::list_processes(client_))) {
        for (const ops::WorkerRecord& worker : process.workers) {
            for (const ops::QueueWork& work : worker.queues) {
                Runs& runs = reports[{process.id, work.queue}];
                runs = {runs.count + work.runs, runs.time + work.run_time};
            }
        }
    }
    std::map<std::string, Runs> by_queue;
    Reports before = std::exchange(reports_, reports).value_or(reports);
    for (const auto& [key, now] : reports) {
        // They fall when one of a process's workers ends.
        if (const Runs then = before[key]; now.count > then.count && now.time >= then.time) {
            Runs& runs = by_queue[key.second];
            runs = {runs.count + now.count - then.count, runs.time + now.time - then.time};
        }
    }
    return by_queue;
}

}  // namespace holdfast::dashboard
