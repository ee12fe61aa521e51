#pragma once

#include <algorithm>

#include <holdfast/jobs/queue.hpp>

#include "core/try.hpp"
#include "jobs/options_json.hpp"

namespace holdfast::ops {

/// How long the first waiting job of a queue, or of one tenant in it, has waited since it was added or last
/// began to run, less its delay or backoff. A store keeps no time at which a job became ready.
[[nodiscard]] inline Result<Duration> queue_wait(const Queue& queue, WallTime now,
                                                 const std::string& tenant = "") {
    const auto next = HOLDFAST_TRY(queue.list({.limit = 1, .tenant = tenant}));
    if (next.empty()) {
        return Duration{};
    }
    const JobRecord& job = next.front();
    const JobOptions options = detail::decode_options(job.options).value_or(JobOptions{});
    WallTime ready = job.created_at + options.delay;
    if (job.started_at) {
        ready = *job.started_at + (job.error ? options.backoff.after(job.attempts_made, 0) : Duration{});
    }
    return std::max(now - ready, Duration{});
}

}  // namespace holdfast::ops
