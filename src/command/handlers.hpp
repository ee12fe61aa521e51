#pragma once

// Programs as job handlers.

#include <holdfast/jobs/handler.hpp>

namespace holdfast::command {

/// For `holdfast work`: the payload is the command's input, and its output the result. What it writes to
/// stderr goes to `on_errors` as it comes, from many threads. Fails if there is no such program.
[[nodiscard]] Result<PlainHandler> payload_handler(std::vector<std::string> command,
                                                   std::function<void(std::string_view)> on_errors);

/// The first byte of each piece of output that a `line_handler` stores.
enum class Stream : char { output = 'o', errors = 'e' };

[[nodiscard]] std::string line_job_id(std::uint64_t number);

/// For `holdfast run`: the payload is a line, which fills the template. All output is stored with the job.
[[nodiscard]] Result<PlainHandler> line_handler(std::vector<std::string> command_template);

}  // namespace holdfast::command
