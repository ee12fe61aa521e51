#pragma once

#include <atomic>
#include <map>
#include <string>

#include <holdfast/policy/shared_counter.hpp>

#include "core/mutex.hpp"

namespace holdfast::testing {

/// A store's counter, in memory and with a clock of its own.
class MemoryCounter final : public policy::SharedCounter {
public:
    Result<Time> take(std::string_view key, const policy::TokenRequest<Time>& request,
                      Duration /*timeout*/) override {
        ++asked;
        if (down) {
            return fail(Error::timed_out("no answer"));
        }
        const Lock lock(mutex_);
        return request.take(full_at_[std::string(key)], clock.wall().time_since_epoch());
    }

    ManualClock clock;
    std::atomic<bool> down = false;
    std::atomic<int> asked = 0;

private:
    Mutex mutex_;
    std::map<std::string, Time> full_at_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::testing
