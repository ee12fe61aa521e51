#include "ops/checklist.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include <holdfast/ops/controls.hpp>
#include <holdfast/ops/processes.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/store.hpp"
#include "ops/queue_wait.hpp"
#include "ops/tenant_pages.hpp"

namespace holdfast::ops {
namespace {

struct Question {
    std::string check;
    std::string if_none;
    std::string if_some;
    std::string remedy;
    Finding::Verdict weight = Finding::Verdict::warning;
    std::vector<std::string> culprits{};

    void blame_if(bool guilty, std::string_view name) {
        if (guilty) {
            culprits.push_back(printable(name));
        }
    }

    [[nodiscard]] Finding answer() const {
        if (culprits.empty()) {
            return {check, Finding::Verdict::ok, if_none};
        }
        const std::size_t shown = std::min<std::size_t>(culprits.size(), 5);
        return {
            check, weight,
            fmt::format("{}: {}{}", if_some, fmt::join(std::span(culprits).first(shown), ", "),
                        shown < culprits.size() ? fmt::format(" and {} more", culprits.size() - shown) : ""),
            remedy};
    }
};

Result<std::vector<Question>> examine_queues(const Client& client) {
    Question dead{"dead letters", "there are none", "jobs have failed in",
                  "See `holdfast jobs QUEUE --state failed`, and retry or remove them."};
    Question stalled{"backlog", "no job has waited for 5 minutes", "jobs have waited for over 5 minutes in",
                     "Start more workers, or look for a pause or limit."};
    Question hoarding{"retention", "no queue keeps a million completed jobs",
                      "over a million completed jobs are kept in",
                      "Give its workers --keep-completed, and run `holdfast clean`."};
    Question paused{
        "pauses", "no queue or tenant is paused", "these are paused",
        "Use `holdfast resume QUEUE` or `holdfast tenant NAME --resume`, if the pause has served."};
    const WallTime now = HOLDFAST_TRY(client.store().now());
    for (const std::string& name : HOLDFAST_TRY(client.queues())) {
        const Queue queue = client.queue(name);
        const QueueStatus status = HOLDFAST_TRY(queue.status());
        dead.blame_if(status.count(JobState::failed) > 0, name);
        stalled.blame_if(HOLDFAST_TRY(queue_wait(queue, now)) > std::chrono::minutes{5}, name);
        hoarding.blame_if(status.count(JobState::completed) > 1'000'000, name);
        paused.blame_if(status.paused, "queue " + name);
    }
    HOLDFAST_TRY(for_each_tenant_page(Tenants(client), [&](const std::vector<TenantStatus>& page) {
        for (const TenantStatus& tenant : page) {
            paused.blame_if(tenant.paused, "tenant " + tenant.name);
        }
        return Result<>();
    }));
    return std::vector{dead, stalled, hoarding, paused};
}

Result<std::vector<Question>> examine_processes(const Client& client) {
    Question stuck{"liveness", "no process is stuck", "these are stuck", "Restart them.",
                   Finding::Verdict::fault};
    Question unwatched{"probes", "no worker runs without probes and metrics",
                       "these workers serve no probes or metrics", "Start them with --listen."};
    Question steered{"controls", "no live control is set", "live controls are still set on",
                     "See `holdfast control show`, and lift those that have served."};
    const std::vector<ProcessRecord> processes = HOLDFAST_TRY(list_processes(client));
    for (const ProcessRecord& process : processes) {
        stuck.blame_if(process.health.state == Health::State::stuck, process.id);
        unwatched.blame_if(process.url.empty() && !process.workers.empty(), process.id);
    }
    const ControlState controls = HOLDFAST_TRY(Controls(client, "").read());
    for (const auto& [breaker, state] : controls.policies.breakers) {
        steered.blame_if(true, breaker.dependency);
    }
    for (const auto& [dependency, rate] : controls.policies.rates) {
        steered.blame_if(true, dependency);
    }
    for (const auto& [workers, most] : controls.concurrency) {
        const bool is_running = std::ranges::count(processes, workers.name, &ProcessRecord::id) > 0;
        steered.blame_if(workers.kind == WorkerGroup::Kind::queue || is_running, workers.name);
    }
    return std::vector{stuck, unwatched, steered};
}

}  // namespace

Result<std::vector<Finding>> examine_use(const Client& client) {
    std::vector<Finding> findings;
    for (const auto examine : {examine_queues, examine_processes}) {
        for (const Question& question : HOLDFAST_TRY(examine(client))) {
            findings.push_back(question.answer());
        }
    }
    return findings;
}

}  // namespace holdfast::ops
