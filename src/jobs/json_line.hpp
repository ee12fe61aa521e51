#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <holdfast/core/clock.hpp>

namespace holdfast::detail {

/// A string if the bytes are UTF-8, and otherwise {"base64":"…"}.
[[nodiscard]] std::string bytes_to_json(std::string_view bytes);
/// The bytes themselves, without the space around them, if they are JSON; otherwise as `bytes_to_json`.
[[nodiscard]] std::string json_or_bytes(std::string_view bytes);

/// Writes a JSON object on one line. Unlike a JSON library it takes JSON text as it is, so numbers keep every
/// digit.
class JsonLine {
public:
    JsonLine& text(std::string_view key, std::optional<std::string_view> value);
    /// `json` that is not valid, which another producer may have stored, is written as a string.
    JsonLine& json(std::string_view key, std::optional<std::string_view> json);
    JsonLine& number(std::string_view key, std::uint64_t value);
    /// Null unless it is finite.
    JsonLine& real(std::string_view key, std::optional<double> value);
    JsonLine& flag(std::string_view key, bool value);
    /// As Unix milliseconds.
    JsonLine& time(std::string_view key, std::optional<WallTime> value);
    JsonLine& object(std::string_view key, const JsonLine& value) { return member(key, value.str()); }
    JsonLine& texts(std::string_view key, std::span<const std::string> items);
    /// Each item is JSON text.
    JsonLine& list(std::string_view key, const std::vector<std::string>& items);

    [[nodiscard]] std::string str() const;

private:
    JsonLine& member(std::string_view key, std::string_view json);

    std::string members_;
};

}  // namespace holdfast::detail
