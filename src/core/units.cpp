#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/text.hpp"

namespace holdfast {
namespace {

struct Unit {
    std::string_view name;
    std::int64_t scale;
};

constexpr auto time_units =
    std::to_array<Unit>({{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}});
constexpr auto iso_date_units = std::to_array<Unit>({{"W", 604'800'000}, {"D", 86'400'000}});
constexpr auto iso_time_units = std::to_array<Unit>({{"H", 3'600'000}, {"M", 60'000}, {"S", 1000}});
constexpr auto size_units = std::to_array<Unit>({{"TiB", 1LL << 40},
                                                 {"GiB", 1 << 30},
                                                 {"MiB", 1 << 20},
                                                 {"KiB", 1 << 10},
                                                 {"B", 1},
                                                 {"", 1},
                                                 {"TB", 1'000'000'000'000},
                                                 {"GB", 1'000'000'000},
                                                 {"MB", 1'000'000},
                                                 {"KB", 1000},
                                                 {"kB", 1000}});

/// Adds up terms such as "1h30m", whose units must come in the order of `units`.
std::optional<double> sum_of_terms(std::string_view text, std::span<const Unit> units) {
    constexpr std::string_view digits = "0123456789.";
    double sum = 0;
    while (!text.empty()) {
        const auto number_end = std::min(text.find_first_not_of(digits), text.size());
        const auto unit_end = std::min(text.find_first_of(digits, number_end), text.size());
        const auto number = parse_number<double>(text.substr(0, number_end));
        const auto unit =
            std::ranges::find(units, trim(text.substr(number_end, unit_end - number_end)), &Unit::name);
        if (!number || unit == units.end()) {
            return std::nullopt;
        }
        sum += *number * static_cast<double>(unit->scale);
        units = {unit + 1, units.end()};
        text.remove_prefix(unit_end);
    }
    return sum;
}

Result<Duration> to_duration(std::string_view text, std::optional<double> milliseconds,
                             std::string_view examples) {
    if (!milliseconds) {
        return fail(Error::invalid_input(
            fmt::format("'{}' is not a duration: write it like {}", printable(text), examples)));
    }
    if (*milliseconds > static_cast<double>(max_duration.count())) {
        return fail(
            Error::invalid_input(fmt::format("'{}' is over the limit of ten years", printable(text))));
    }
    // A tiny duration must not become zero, which often means "no limit".
    return Duration{std::llround(*milliseconds > 0 ? std::max(*milliseconds, 1.0) : 0.0)};
}

}  // namespace

Result<Duration> parse_duration(std::string_view text) {
    text = trim(text);
    if (text == "0") {
        return Duration{};
    }
    return to_duration(text, text.empty() ? std::nullopt : sum_of_terms(text, time_units),
                       "250ms, 30s, 5m or 1h30m");
}

Result<Duration> parse_iso_duration(std::string_view text) {
    std::optional<double> milliseconds;
    if (text.size() > 1 && text.starts_with('P') && !text.ends_with('T')) {
        const auto time_mark = std::min(text.find('T'), text.size());
        const auto date = sum_of_terms(text.substr(1, time_mark - 1), iso_date_units);
        const auto time = sum_of_terms(text.substr(std::min(time_mark + 1, text.size())), iso_time_units);
        if (date && time) {
            milliseconds = *date + *time;
        }
    }
    return to_duration(text, milliseconds, "PT30S, PT5M or P1DT12H (months and years have no fixed length)");
}

std::string format_duration(Duration duration) {
    if (duration <= Duration{}) {
        return duration == Duration{} ? "0s" : fmt::format("{}ms", duration.count());
    }
    std::string text;
    auto left = duration.count();
    for (const Unit& unit : time_units) {
        if (left >= unit.scale) {
            text += fmt::format("{}{}", left / unit.scale, unit.name);
            left %= unit.scale;
        }
    }
    return text;
}

Result<> validate_duration(std::string_view name, Duration duration) {
    if (duration < Duration{} || duration > max_duration) {
        return fail(Error::invalid_input(
            fmt::format("{} must be from zero to ten years, not {}", name, format_duration(duration))));
    }
    return {};
}

Result<std::uint64_t> parse_size(std::string_view text) {
    text = trim(text);
    const bool one_term =
        text.find_first_of("0123456789", text.find_first_not_of("0123456789.")) == std::string::npos;
    const auto bytes = !text.empty() && one_term ? sum_of_terms(text, size_units) : std::nullopt;
    if (!bytes || *bytes > 0x1p53) {
        return fail(Error::invalid_input(
            fmt::format("'{}' is not a size: write it like 512, 64KiB, 8MiB or 2GB", printable(text))));
    }
    return static_cast<std::uint64_t>(std::llround(*bytes));
}

std::string format_size(std::uint64_t bytes) {
    const auto amount = static_cast<double>(bytes);
    const Unit& unit = *std::ranges::find_if(size_units, [&](const Unit& candidate) {
        return candidate.scale == 1 || amount >= static_cast<double>(candidate.scale);
    });
    return fmt::format("{}{}", std::round(10 * amount / static_cast<double>(unit.scale)) / 10, unit.name);
}

}  // namespace holdfast
