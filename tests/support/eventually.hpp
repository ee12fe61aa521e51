#pragma once

#include <chrono>
#include <thread>

#include <holdfast/core/clock.hpp>

namespace holdfast::testing {

/// Waits for something that another thread or process makes true. False if `limit` passes first.
template <class Condition>
[[nodiscard]] bool eventually(Condition condition, Duration limit = std::chrono::seconds{30}) {
    const SteadyTime deadline = std::chrono::steady_clock::now() + limit;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds{2});
    }
    return true;
}

}  // namespace holdfast::testing
