#pragma once

#include <algorithm>

#include <holdfast/jobs/queue.hpp>

#include "core/try.hpp"
#include "jobs/options_json.hpp"

namespace holdfast::ops {

/// How long the first waiting job of a queue, or of one tenant in it, has waited: since it was added, its
/// delay ended, or its last attempt began.
[[nodiscard]] inline Result<Duration> queue_wait(const Queue& queue, WallTime now,
                                                 const std::string& tenant = "") {
    const auto next = HOLDFAST_TRY(queue.list({.limit = 1, .tenant = tenant}));
    if (next.empty()) {
        return Duration{};
    }
    const JobRecord& job = next.front();
    const WallTime due = job.created_at + detail::decode_options(job.options).value_or(JobOptions{}).delay;
    return std::max(now - std::max(due, job.started_at.value_or(due)), Duration{});
}

}  // namespace holdfast::ops
