#pragma once

// Options that several commands share.

#include <holdfast/jobs/spec.hpp>
#include <holdfast/jobs/worker.hpp>

#include "cli/arguments.hpp"
#include "command/post.hpp"
#include "jobs/tenant_limits.hpp"

namespace holdfast::cli {

using detail::parse_rate;

/// What `add` and `schedule` both say about a job.
void describe_job(const Command& command, JobSpec& job);

/// What `run` and `work` both say about their worker.
void describe_worker(const Command& command, WorkerOptions& worker, const std::string& default_jobs);

/// What `work` and `relay` both say about posting. `help` is that of --post.
void describe_post(const Command& command, command::PostOptions& post, const std::string& help);
[[nodiscard]] Result<> validate_post(const command::PostOptions& post);

/// Installs the signal handlers. On a terminal, the first signal also says what happens next.
[[nodiscard]] Shutdown announced_shutdown(const WorkerOptions& worker);

}  // namespace holdfast::cli
