#pragma once

#include <stop_token>
#include <utility>

namespace holdfast {

/// What ends a worker's run. A plain `std::stop_token` converts to it.
struct Shutdown {
    Shutdown() = default;
    Shutdown(std::stop_token begin_token, std::stop_token hurry_token = {})
        : begin(std::move(begin_token)), hurry(std::move(hurry_token)) {}

    /// Stop claiming, and start the grace period.
    std::stop_token begin;
    /// End the grace period now.
    std::stop_token hurry;
};

/// Installs handlers for the rest of the process's life. SIGTERM, SIGINT or SIGHUP begins the shutdown, and
/// another, half a second or more later, hurries it. A SIGHUP that is ignored, as under `nohup`, stays
/// ignored.
[[nodiscard]] Shutdown shutdown_on_signals();

}  // namespace holdfast
