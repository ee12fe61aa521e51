#pragma once

#include <string>
#include <string_view>

#include <holdfast/core/result.hpp>

namespace holdfast::detail {

/// Refuses `text`, calling it `what`, unless it is JSON within the limits on size and nesting.
[[nodiscard]] Result<> validate_json(std::string_view what, std::string_view text, std::size_t max_bytes);

/// `text`, which must be UTF-8, as a JSON string.
[[nodiscard]] std::string quote_json(std::string_view text);

}  // namespace holdfast::detail
