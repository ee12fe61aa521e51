#pragma once

#include <holdfast/jobs/shutdown.hpp>
#include <holdfast/ops/controls.hpp>
#include <holdfast/ops/monitor.hpp>

#include "cli/arguments.hpp"

namespace holdfast::cli {

/// How a command that runs for long is watched.
class Monitoring {
public:
    /// Adds --log-format, --log-level, and the option that takes the address of the probes and metrics.
    void describe(const Command& command, const std::string& listen_option = "--listen");

    /// Keep the result for as long as the command works. `options.listen` is filled in.
    [[nodiscard]] Result<ops::Monitor> start(ops::MonitorOptions options) const;

private:
    std::string listen_;
};

/// The store's live controls, with this user as the one who changes them.
[[nodiscard]] ops::Controls controls_of(const Client& client);

/// Adds a change that this user has made to the store's log. The change stands even if that fails.
void record_change(const Client& client, const std::string& change);

}  // namespace holdfast::cli
