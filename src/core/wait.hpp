#pragma once

#include <chrono>
#include <stop_token>

#include "core/mutex.hpp"

namespace holdfast {

/// Something that happens once, which one thread waits for and any thread announces.
class OneShot {
public:
    void notify() {
        const Lock lock(mutex_);
        happened_ = true;
        changed_.notify_all();
    }

    /// Returns once it has happened, `limit` has passed or a stop is requested.
    void wait(std::chrono::nanoseconds limit, const std::stop_token& stop) {
        const SteadyTime end = std::chrono::steady_clock::now() + limit;
        const std::stop_callback on_stop(stop, [this] { notify(); });
        const Lock lock(mutex_);
        while (!happened_ && changed_.wait_until(mutex_, end)) {
        }
    }

private:
    Mutex mutex_;
    Condition changed_;
    bool happened_ HOLDFAST_GUARDED_BY(mutex_) = false;
};

/// Sleeps until `time` has passed or a stop is requested. False if one is.
inline bool sleep_unless_stopped(std::chrono::nanoseconds time, const std::stop_token& stop) {
    if (time.count() > 0) {
        OneShot().wait(time, stop);
    }
    return !stop.stop_requested();
}

/// Passes a stop request on: `std::stop_callback link(token, ForwardStop{source});`
struct ForwardStop {
    std::stop_source to;
    void operator()() const { to.request_stop(); }
};

}  // namespace holdfast
