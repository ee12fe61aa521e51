#pragma once

#include <functional>
#include <string_view>

#include <holdfast/jobs/job.hpp>

#include "command/child_process.hpp"
#include "command/control.hpp"

namespace holdfast::command {

struct Channels {
    std::string_view input{};
    /// An error from one of these kills the command.
    std::function<Result<>(std::string_view)> on_output{};
    std::function<Result<>(std::string_view)> on_errors{};
    const ControlSocket* control = nullptr;
};

/// Runs a command for a job, until it has exited and closed its output. Returns its wait status.
///
/// The job's timeout or cancellation sends its group SIGTERM, and SIGKILL two seconds later. So does its
/// first checkpoint after the job is asked to stop. Losing the job, or the end of the grace period, sends
/// SIGKILL at once. All of these, and any failure after shutdown began, return `cancelled` whatever the
/// status.
[[nodiscard]] Result<int> run_supervised(Job& job, Launch launch, const Channels& channels);

}  // namespace holdfast::command
