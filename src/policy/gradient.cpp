#include "policy/gradient.hpp"

#include <algorithm>

namespace holdfast::policy {

std::uint32_t Gradient::limit() const {
    return std::max(static_cast<std::uint32_t>(remeasuring() ? limit_ / 2 : limit_), range_.min);
}

void Gradient::add(const LimitSample& sample) {
    constexpr std::uint32_t fewest_calls = 10;
    if (sample.started < window_.began) {
        return;
    }
    window_.calls += 1;
    window_.most_in_use = std::max(window_.most_in_use, sample.in_use);
    if (sample.overloaded) {
        window_.overloads += 1;
    } else {
        window_.total_latency += static_cast<double>((sample.ended - sample.started).count() + 1);
    }
    if (window_.calls >= std::max(limit(), fewest_calls)) {
        close_window();
        window_ = {.began = sample.ended};
    }
}

void Gradient::close_window() {
    constexpr double steepest = 0.5;
    constexpr double room_to_grow = 4;
    constexpr double smoothing = 0.2;

    const std::uint32_t successes = window_.calls - window_.overloads;
    const double latency = successes > 0 ? window_.total_latency / successes : baseline_;
    if (remeasuring()) {
        baseline_ = latency;
        windows_ = 0;
        return;
    }
    ++windows_;
    baseline_ = baseline_ > 0 ? std::min(baseline_, latency) : latency;

    // A stray error is noise; one call in ten is a signal.
    const bool failing = 10 * window_.overloads >= window_.calls;
    const double target =
        failing
            ? limit_ * steepest
            : (limit_ * std::clamp(options_.tolerance * baseline_ / latency, steepest, 1.0)) + room_to_grow;
    if (target < limit_ || 2 * window_.most_in_use >= limit()) {
        limit_ = std::clamp<double>(limit_ + (smoothing * (target - limit_)), range_.min, range_.max);
    }
}

}  // namespace holdfast::policy
