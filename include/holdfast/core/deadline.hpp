#pragma once

#include <algorithm>

#include <holdfast/core/clock.hpp>
#include <holdfast/core/units.hpp>

namespace holdfast {

/// The moment by which work must end. What is derived from one can only be earlier. Its clock must outlive
/// it, and deadlines that are combined must share a clock.
class Deadline {
public:
    /// No deadline.
    Deadline() = default;
    Deadline(SteadyTime time, const Clock& clock) : time_(time), clock_(&clock) {}

    [[nodiscard]] static Deadline after(Duration budget, const Clock& clock = Clock::system()) {
        return {clock.steady() + std::clamp(budget, Duration{}, max_duration), clock};
    }

    [[nodiscard]] bool is_set() const { return clock_ != nullptr; }
    [[nodiscard]] SteadyTime time() const { return time_; }
    [[nodiscard]] bool expired() const { return is_set() && clock_->steady() >= time_; }

    /// Rounded up, so it is zero only once expired. Without a deadline it is `max_duration`.
    [[nodiscard]] Duration left() const {
        return is_set() ? std::max(std::chrono::ceil<Duration>(time_ - clock_->steady()), Duration{})
                        : max_duration;
    }

    /// The earlier of the two.
    [[nodiscard]] Deadline within(const Deadline& other) const { return other.time_ < time_ ? other : *this; }

    /// Earlier by `reserve`, which is kept back for replying.
    [[nodiscard]] Deadline reserving(Duration reserve) const {
        return is_set() ? Deadline(time_ - std::clamp(reserve, Duration{}, max_duration), *clock_) : *this;
    }

private:
    SteadyTime time_ = SteadyTime::max();
    const Clock* clock_ = nullptr;
};

}  // namespace holdfast
