#pragma once

#include <algorithm>

#include <holdfast/core/clock.hpp>

namespace holdfast {

/// A time that was read from outside, kept within the years 1970 to 9999 so that no arithmetic on it
/// overflows.
template <class Unit>
[[nodiscard]] constexpr WallTime stored_time(Unit since_1970) {
    constexpr std::chrono::seconds latest{253'402'300'799};
    return WallTime{std::clamp<Unit>(since_1970, {}, latest)};
}

}  // namespace holdfast
