#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/mutex.hpp"

namespace holdfast::transfer {

/// Tells trouble that is a store's from trouble that is one object's, by how the other objects fare.
/// Thread-safe.
class Health {
public:
    /// So many objects failing for their first time, with no success between them, are an outage.
    static constexpr std::size_t outage_streak = 8;
    static constexpr std::chrono::seconds storm_memory{5};

    /// Some work is done, perhaps `after_failing`.
    void note_progress(bool after_failing, SteadyTime now);
    void note_failure(const std::string& key);
    /// Says that work is held up, and gives how long that has been so with no progress.
    [[nodiscard]] std::chrono::nanoseconds note_holdup(SteadyTime now);

    /// Whether failures have lately gone away by themselves.
    [[nodiscard]] bool is_stormy(SteadyTime now) const;
    [[nodiscard]] bool everything_fails() const;
    [[nodiscard]] bool is_held_up() const;

private:
    mutable Mutex mutex_;
    std::optional<SteadyTime> held_up_since_ HOLDFAST_GUARDED_BY(mutex_);
    std::optional<SteadyTime> recovered_at_ HOLDFAST_GUARDED_BY(mutex_);
    /// Hashes of keys.
    std::set<std::size_t> have_failed_ HOLDFAST_GUARDED_BY(mutex_);
    std::size_t streak_ HOLDFAST_GUARDED_BY(mutex_) = 0;
};

}  // namespace holdfast::transfer
