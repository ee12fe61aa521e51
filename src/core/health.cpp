#include <holdfast/core/health.hpp>

#include "core/registry.hpp"

namespace holdfast {

using HealthChecks = Registry<std::function<Health()>>;

std::shared_ptr<void> watch_health(std::function<Health()> check) {
    return HealthChecks::global().add(std::move(check));
}

std::vector<Health> health_troubles() {
    std::vector<Health> troubles;
    HealthChecks::global().for_each([&](const auto& check) {
        if (Health health = check(); health.state != Health::State::ready) {
            troubles.push_back(std::move(health));
        }
    });
    return troubles;
}

}  // namespace holdfast
