#pragma once

// Programs as job handlers.

#include <holdfast/jobs/handler.hpp>

#include "command/output.hpp"

namespace holdfast::command {

/// Takes bytes that a command wrote to stderr. It may wait for room until the token fires.
using ErrorSink = std::function<void(std::string_view, const std::stop_token&)>;

/// For `holdfast work`: the payload is the command's input, and its output the result. What it writes to
/// stderr goes to `on_errors` as it comes, from many threads. Fails if there is no such program.
[[nodiscard]] Result<PlainHandler> payload_handler(std::vector<std::string> command, ErrorSink on_errors);

[[nodiscard]] std::string line_job_id(std::uint64_t number);

/// For `holdfast run`: the payload is a line, which fills the template. All output is kept with the job.
[[nodiscard]] Result<PlainHandler> line_handler(std::vector<std::string> command_template, StoreFile store);

}  // namespace holdfast::command
