#pragma once

#include <string>
#include <vector>

namespace holdfast::testing {

/// A fenced block of the manual.
struct Sample {
    /// From the top of the checkout.
    std::string page;
    int line = 0;
    std::string language;
    std::string text;
};

/// Those of the README, the docs and the examples, in order.
[[nodiscard]] std::vector<Sample> all_samples();

}  // namespace holdfast::testing
