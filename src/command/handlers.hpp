#pragma once

// Programs as job handlers.

#include <holdfast/jobs/handler.hpp>

namespace holdfast::command {

/// Takes bytes that a command wrote to stderr. It may wait for room until the token fires.
using ErrorSink = std::function<void(std::string_view, const std::stop_token&)>;

/// For `holdfast work`: the payload is the command's input, and its output the result. What it writes to
/// stderr goes to `on_errors` as it comes, from many threads. Fails if there is no such program.
[[nodiscard]] Result<PlainHandler> payload_handler(std::vector<std::string> command, ErrorSink on_errors);

/// The first byte of each piece of output that a `line_handler` stores.
enum class Stream : char { output = 'o', errors = 'e' };

[[nodiscard]] std::string line_job_id(std::uint64_t number);

/// For `holdfast run`: the payload is a line, which fills the template. All output is stored with the job.
[[nodiscard]] Result<PlainHandler> line_handler(std::vector<std::string> command_template);

}  // namespace holdfast::command
