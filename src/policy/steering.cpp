#include "policy/steering.hpp"

#include <fmt/core.h>

#include "core/registry.hpp"
#include "core/try.hpp"

namespace holdfast::policy {
namespace {

RateLimitOptions limit_of(const EmergencyRate& rate) {
    return {.limit = static_cast<double>(rate.max), .period = rate.window};
}

std::optional<BreakerState> override_of(const Overrides& overrides, const BreakerName& name) {
    auto found = overrides.breakers.find(name);
    if (found == overrides.breakers.end()) {
        found = overrides.breakers.find({.dependency = name.dependency});
    }
    return found != overrides.breakers.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<EmergencyRate> rate_of(const Overrides& overrides, const std::string& dependency) {
    const auto found = overrides.rates.find(dependency);
    return found != overrides.rates.end() ? std::optional(found->second) : std::nullopt;
}

void apply_rate(EmergencyLimit& limit, const std::string& dependency, std::optional<EmergencyRate> rate) {
    limit.set(rate ? std::optional(RateLimiter::create(dependency, limit_of(*rate)).value()) : std::nullopt);
}

struct Steering {
    Mutex mutex;
    Overrides overrides HOLDFAST_GUARDED_BY(mutex);
    std::map<std::string, std::shared_ptr<EmergencyLimit>> limits HOLDFAST_GUARDED_BY(mutex);
    /// Held through a whole change, so that two of them do not mix.
    Mutex changing;
};

Steering& steering() {
    // Never destroyed, as threads may still make calls while the process exits.
    static auto* const instance = new Steering;
    return *instance;
}

}  // namespace

Result<> EmergencyRate::validate() const {
    return limit_of(*this).validate();
}

Result<> Overrides::validate() const {
    for (const auto& [name, state] : breakers) {
        if (state < BreakerState::forced_open) {
            return fail(Error::invalid_input(
                fmt::format("a breaker cannot be held {}: choose forced_open, disabled or metrics_only",
                            to_string(state))));
        }
    }
    for (const auto& [dependency, rate] : rates) {
        HOLDFAST_TRY(rate.validate());
    }
    return {};
}

Result<> set_overrides(Overrides overrides) {
    HOLDFAST_TRY(overrides.validate());
    Steering& all = steering();
    const Lock changing(all.changing);
    Overrides before;
    {
        const Lock lock(all.mutex);
        before = std::exchange(all.overrides, overrides);
        for (const auto& [dependency, limit] : all.limits) {
            if (const auto rate = rate_of(overrides, dependency); rate != rate_of(before, dependency)) {
                apply_rate(*limit, dependency, rate);
            }
        }
    }
    // A change calls the user's `on_change`, which may make or drop breakers: so not during the visit.
    std::vector<std::pair<std::function<void(BreakerState)>, BreakerState>> changes;
    Registry<SteeredBreaker>::global().for_each([&](const SteeredBreaker& breaker) {
        if (const auto state = override_of(overrides, breaker.name);
            state != override_of(before, breaker.name)) {
            changes.emplace_back(breaker.set_state, state.value_or(BreakerState::closed));
        }
    });
    for (const auto& [set_state, state] : changes) {
        set_state(state);
    }
    return {};
}

std::vector<BreakerReport> all_breakers() {
    std::vector<BreakerReport> reports;
    Registry<SteeredBreaker>::global().for_each(
        [&](const SteeredBreaker& breaker) { reports.push_back({breaker.name, breaker.state()}); });
    return reports;
}

std::shared_ptr<void> steer(SteeredBreaker breaker, const std::function<void(BreakerState)>& start_in) {
    Steering& all = steering();
    const Lock lock(all.mutex);
    if (const auto state = override_of(all.overrides, breaker.name)) {
        start_in(*state);
    }
    return Registry<SteeredBreaker>::global().add(std::move(breaker));
}

std::shared_ptr<EmergencyLimit> EmergencyLimit::of(const std::string& dependency) {
    Steering& all = steering();
    const Lock lock(all.mutex);
    if (!all.limits.contains(dependency)) {
        std::erase_if(all.limits, [](const auto& entry) { return entry.second.use_count() == 1; });
        apply_rate(*(all.limits[dependency] = std::make_shared<EmergencyLimit>()), dependency,
                   rate_of(all.overrides, dependency));
    }
    return all.limits[dependency];
}

std::vector<std::string> EmergencyLimit::dependencies() {
    Steering& all = steering();
    const Lock lock(all.mutex);
    std::vector<std::string> names;
    for (const auto& [name, limit] : all.limits) {
        if (limit.use_count() > 1) {
            names.push_back(name);
        }
    }
    return names;
}

Result<> EmergencyLimit::admit() {
    const Lock lock(mutex_);
    return limiter_ ? limiter_->acquire() : Result<>();
}

void EmergencyLimit::set(std::optional<RateLimiter> limiter) {
    const Lock lock(mutex_);
    limiter_ = std::move(limiter);
    is_set_ = limiter_.has_value();
}

}  // namespace holdfast::policy
