#pragma once

#include <string_view>
#include <type_traits>

#include <fmt/core.h>

#include <holdfast/core/result.hpp>
#include <holdfast/core/units.hpp>

namespace holdfast {

/// Refuses a number or duration outside [low, high], and NaN, calling it `name`.
template <class T>
[[nodiscard]] Result<> validate_range(std::string_view name, T value, std::type_identity_t<T> low,
                                      std::type_identity_t<T> high) {
    if (value >= low && value <= high) {
        return {};
    }
    const auto shown = [](T amount) {
        if constexpr (std::is_same_v<T, Duration>) {
            return amount == max_duration ? std::string("ten years") : format_duration(amount);
        } else {
            return fmt::format("{}", amount);
        }
    };
    return fail(Error::invalid_input(
        fmt::format("{} must be from {} to {}, not {}", name, shown(low), shown(high), shown(value))));
}

/// Refuses a duration that is not above zero, or is over `max_duration`.
[[nodiscard]] inline Result<> validate_timeout(std::string_view name, Duration timeout) {
    return validate_range(name, timeout, Duration{1}, max_duration);
}

}  // namespace holdfast
