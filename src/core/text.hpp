#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace holdfast {

/// The number that all of `text` spells, if it does.
template <class Number>
[[nodiscard]] std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

/// The pieces of `text` between separators, empty ones included.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);

/// `text` without the ASCII white space around it.
[[nodiscard]] std::string_view trim(std::string_view text);

/// What some editors put at the start of a UTF-8 file.
inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

[[nodiscard]] constexpr std::string_view without_byte_order_mark(std::string_view text) {
    return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

[[nodiscard]] bool is_utf8(std::string_view bytes);

/// `bytes` without whatever in them is not UTF-8.
[[nodiscard]] std::string to_utf8(std::string_view bytes);

/// `bytes` for one line of a terminal: control characters and stray bytes are written as escapes, and text
/// past `max_length` characters becomes an ellipsis.
[[nodiscard]] std::string printable(std::string_view bytes, std::size_t max_length = 200);

[[nodiscard]] std::string to_base64(std::string_view bytes);
/// It stops at the first character that does not belong.
[[nodiscard]] std::string from_base64(std::string_view text);

/// The value of an environment variable, unless it is unset or empty.
[[nodiscard]] std::optional<std::string> environment_variable(const char* name);

}  // namespace holdfast
