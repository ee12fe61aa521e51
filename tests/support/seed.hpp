#pragma once

#include <cstdint>

#include <fmt/core.h>

#include "core/text.hpp"

namespace holdfast::testing {

/// The seed for a random test: `usual`, or $HOLDFAST_SEED to try another. It is printed, so a run can be
/// repeated.
[[nodiscard]] inline std::uint64_t test_seed(std::uint64_t usual) {
    const auto seed =
        parse_number<std::uint64_t>(environment_variable("HOLDFAST_SEED").value_or("")).value_or(usual);
    fmt::print("HOLDFAST_SEED={}\n", seed);
    return seed;
}

}  // namespace holdfast::testing
