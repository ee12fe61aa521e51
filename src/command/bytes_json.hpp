#pragma once

// Bytes that must travel as JSON.

#include <string>
#include <string_view>

#include <holdfast/core/result.hpp>

#include "jobs/json_line.hpp"

namespace holdfast::command {

using detail::bytes_to_json;
using detail::json_or_bytes;

/// Reads what `bytes_to_json` writes.
[[nodiscard]] Result<std::string> bytes_from_json(std::string_view json);

}  // namespace holdfast::command
