#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include <holdfast/core/clock.hpp>

namespace holdfast::policy {

/// Runs a short action after a delay, on a thread that all alarms share and the first one starts.
class Alarm {
public:
    Alarm(Duration delay, std::function<void()> action);
    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;
    /// Cancels the action, or waits for it if it is running.
    ~Alarm();

private:
    std::pair<SteadyTime, const Alarm*> key_;
};

}  // namespace holdfast::policy
