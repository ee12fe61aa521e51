#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include <holdfast/core/log.hpp>
#include <holdfast/jobs/client.hpp>

namespace holdfast::ops {

struct MonitorOptions {
    /// HOST:PORT for /metrics, /health/liveness and /health/readiness, which need no token. Empty: no server.
    std::string listen{};
    /// With a store, the process shows in the dashboard and follows the live controls, and its metrics
    /// include the backlogs of its workers' queues.
    std::optional<Client> store{};
    /// Report the backlog of every queue in the store.
    bool all_queues = false;
    /// What operators see the process as. By default the program's name.
    std::string name{};
    /// Readiness fails once this fires.
    std::stop_token shutdown{};
};

/// Lets operators see and steer this process: all of its workers, relays and policies. Make one, before them.
class Monitor {
public:
    [[nodiscard]] static Result<Monitor> start(MonitorOptions options);
    Monitor(Monitor&& other) noexcept;
    Monitor& operator=(Monitor&& other) noexcept;
    /// Waits for the store for a second at most.
    ~Monitor();

    /// "http://HOST:PORT", or empty.
    [[nodiscard]] std::string url() const;

private:
    struct State;
    explicit Monitor(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
};

/// For `set_log_sink`: writes each record to stderr as one line of JSON.
[[nodiscard]] LogSink json_log_sink();

}  // namespace holdfast::ops
