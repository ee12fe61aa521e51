#pragma once

// Text in protocols and settings files, whatever the locale.

#include <string>
#include <string_view>

namespace holdfast {

/// Only A to Z change.
[[nodiscard]] std::string lower_case(std::string_view text);

/// Two lower-case hexadecimal digits for each byte.
[[nodiscard]] std::string hex(std::string_view bytes);

/// `text` without the one pair of single or double quotes around it, if it has one.
[[nodiscard]] std::string_view without_quotes(std::string_view text);

}  // namespace holdfast
