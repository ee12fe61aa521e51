#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include <holdfast/core/clock.hpp>

namespace holdfast {

/// False if `stop` cut it short.
inline bool sleep_unless_stopped(Duration duration, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
    return !stop.stop_requested();
}

}  // namespace holdfast
