#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace holdfast {

/// How one part of a process is doing.
struct Health {
    enum class State {
        ready,
        /// Starting, draining, or waiting through an outage. A restart would not help.
        not_ready,
        /// Only a restart helps.
        stuck,
    };

    State state = State::ready;
    /// Names the part and its trouble. It is shown to anyone who asks, so it holds no secret.
    std::string reason{};
};

/// Makes `check` part of this process's health, until the result is destroyed. It is called from any thread,
/// and must not block. Workers and relays do this themselves while they run.
[[nodiscard]] std::shared_ptr<void> watch_health(std::function<Health()> check);

/// The parts of this process that are not ready.
[[nodiscard]] std::vector<Health> health_troubles();

}  // namespace holdfast
