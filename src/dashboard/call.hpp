#pragma once

// The calls of the JSON API. api.cpp gives each its path and its parameters.

#include <holdfast/core/deadline.hpp>
#include <holdfast/jobs/client.hpp>
#include <holdfast/ops/controls.hpp>

#include "dashboard/parameters.hpp"
#include "jobs/record_json.hpp"

namespace holdfast::dashboard {

class Sampler;
using detail::JsonLine;

/// How much of a long text a listing holds.
inline constexpr std::size_t preview_bytes = 200;

struct Call {
    const Client& client;
    const Sampler& sampler;
    bool read_only = false;
    Parameters given;
    /// A walk that could be long takes no further step after this, and tells where to go on from.
    Deadline budget = Deadline::after(std::chrono::milliseconds{50});

    /// The one that the parameter `queue` names.
    [[nodiscard]] Result<Queue> queue() const;
    [[nodiscard]] ops::Controls controls() const { return {client, "dashboard"}; }
    /// Adds a change that has been made to the store's log of changes. Returns an empty answer.
    JsonLine record(const std::string& change) const;
};

using Answer = Result<JsonLine>;

// queues.cpp
Answer get_session(const Call& call);
Answer get_queues(const Call& call);
Answer get_queue(const Call& call);
Answer get_charts(const Call& call);
Answer get_schedules(const Call& call);
Answer pause_queue(const Call& call);
Answer resume_queue(const Call& call);
Answer limit_queue(const Call& call);
Answer remove_schedule(const Call& call);

// jobs.cpp
Answer get_jobs(const Call& call);
Answer get_job(const Call& call);
Answer retry_jobs(const Call& call);
Answer cancel_jobs(const Call& call);
Answer remove_jobs(const Call& call);

// flow.cpp
Answer get_flow(const Call& call);

// dead_letters.cpp
Answer get_dead_letters(const Call& call);
Answer retry_dead_letters(const Call& call);

// tenants.cpp
Answer get_tenants(const Call& call);
Answer pause_tenant(const Call& call);
Answer resume_tenant(const Call& call);
Answer pin_tenant(const Call& call);

// controls.cpp
Answer get_workers(const Call& call);
Answer get_transfers(const Call& call);
Answer get_controls(const Call& call);
Answer force_breaker(const Call& call);
Answer limit_rate(const Call& call);
Answer limit_concurrency(const Call& call);
Answer start_reconciliation(const Call& call);

}  // namespace holdfast::dashboard
