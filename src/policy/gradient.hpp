#pragma once

#include <holdfast/policy/adaptive_limit.hpp>

namespace holdfast::policy {

/// The latency gradient's rules, with no lock and no clock.
///
/// A baseline that averages recent latency drifts up through a long overload, and takes the limit with it.
/// This one rises only when it is measured at half the limit.
class Gradient {
public:
    Gradient(const GradientOptions& options, const LimitRange& range)
        : options_(options), range_(range), limit_(range.initial) {}

    void add(const LimitSample& sample);
    [[nodiscard]] std::uint32_t limit() const;

private:
    /// Calls that began under one limit.
    struct Window {
        std::chrono::nanoseconds began{};
        std::uint32_t calls = 0;
        std::uint32_t overloads = 0;
        std::uint32_t most_in_use = 0;
        /// Of the calls that succeeded.
        double total_latency = 0;
    };

    void close_window();
    [[nodiscard]] bool remeasuring() const { return windows_ == options_.remeasure_every; }

    GradientOptions options_;
    LimitRange range_;
    double limit_;
    /// Zero until it is known.
    double baseline_ = 0;
    std::uint32_t windows_ = 0;
    Window window_;
};

}  // namespace holdfast::policy
