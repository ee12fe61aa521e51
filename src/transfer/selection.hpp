#pragma once

#include <holdfast/transfer/options.hpp>

namespace holdfast::transfer {

/// Whether `pattern` matches `key`, or a folder that it is in.
[[nodiscard]] bool matches(std::string_view pattern, std::string_view key);

[[nodiscard]] bool excludes(const Selection& selection, std::string_view key);
[[nodiscard]] bool selects(const Selection& selection, std::string_view key);

/// Takes the first line off `list`, and gives the key on it, which is empty for a blank line.
[[nodiscard]] std::string_view take_key(std::string_view& list);

}  // namespace holdfast::transfer
