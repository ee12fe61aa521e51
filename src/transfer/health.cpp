#include "transfer/health.hpp"

namespace holdfast::transfer {

void Health::note_progress(bool after_failing, SteadyTime now) {
    const Lock lock(mutex_);
    held_up_since_.reset();
    streak_ = 0;
    if (after_failing) {
        recovered_at_ = now;
    }
}

void Health::note_failure(const std::string& key) {
    constexpr std::size_t most_remembered = 10'000;
    const Lock lock(mutex_);
    if (have_failed_.size() >= most_remembered) {
        have_failed_.clear();
    }
    streak_ += have_failed_.insert(std::hash<std::string>{}(key)).second ? 1U : 0U;
}

std::chrono::nanoseconds Health::note_holdup(SteadyTime now) {
    const Lock lock(mutex_);
    held_up_since_ = held_up_since_.value_or(now);
    return now - *held_up_since_;
}

bool Health::is_stormy(SteadyTime now) const {
    const Lock lock(mutex_);
    return recovered_at_ && now - *recovered_at_ < storm_memory;
}

bool Health::everything_fails() const {
    const Lock lock(mutex_);
    return streak_ >= outage_streak;
}

bool Health::is_held_up() const {
    const Lock lock(mutex_);
    return held_up_since_.has_value();
}

}  // namespace holdfast::transfer
