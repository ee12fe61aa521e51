#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <holdfast/core/clock.hpp>
#include <holdfast/core/result.hpp>

namespace holdfast {

/// The longest duration that any setting takes: ten years.
inline constexpr Duration max_duration = std::chrono::days{3653};

/// Reads "250ms", "30s", "1.5m", "1h30m" or "7d". Only 0 may go without a unit.
[[nodiscard]] Result<Duration> parse_duration(std::string_view text);
/// Reads an ISO 8601 duration of weeks or less, such as "PT5M" or "P1DT12H".
[[nodiscard]] Result<Duration> parse_iso_duration(std::string_view text);
/// Writes what `parse_duration` reads.
[[nodiscard]] std::string format_duration(Duration duration);
/// Refuses a duration that is negative or over `max_duration`, calling it `name`.
[[nodiscard]] Result<> validate_duration(std::string_view name, Duration duration);

/// Reads "512", "64KiB", "8MiB" or "1.5GB" as bytes.
[[nodiscard]] Result<std::uint64_t> parse_size(std::string_view text);
/// "16MiB", "1.5KiB": rounded to a tenth of the unit.
[[nodiscard]] std::string format_size(std::uint64_t bytes);

}  // namespace holdfast
