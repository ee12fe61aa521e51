#pragma once

// Bytes that must travel as JSON.

#include <string>
#include <string_view>

#include <holdfast/core/result.hpp>

namespace holdfast::command {

/// A string if the bytes are UTF-8, and otherwise {"base64":"…"}.
[[nodiscard]] std::string bytes_to_json(std::string_view bytes);
[[nodiscard]] Result<std::string> bytes_from_json(std::string_view json);

/// The bytes themselves, without the space around them, if they are JSON; otherwise as `bytes_to_json`.
[[nodiscard]] std::string json_or_bytes(std::string_view bytes);

}  // namespace holdfast::command
