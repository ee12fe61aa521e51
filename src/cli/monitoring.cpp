#include "cli/monitoring.hpp"

#include <unistd.h>

#include <fmt/core.h>

#include "cli/terminal.hpp"
#include "core/host.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

Result<> choose_log_format(const std::string& format) {
    if (format != "text" && format != "json") {
        return fail(Error::invalid_input("write text or json"));
    }
    set_log_sink(format == "json" ? ops::json_log_sink() : LogSink());
    tell_through_log(format == "json");
    return {};
}

Result<> choose_log_level(const std::string& name) {
    for (const LogLevel level : {LogLevel::debug, LogLevel::info, LogLevel::warning, LogLevel::error}) {
        if (to_string(level) == name) {
            set_log_level(level);
            return {};
        }
    }
    return fail(Error::invalid_input("write debug, info, warning or error"));
}

}  // namespace

void Monitoring::describe(const Command& command, const std::string& listen_option) {
    command
        .option(listen_option, "HOST:PORT", "Serve /metrics, /health/liveness and /health/readiness there",
                into(listen_))
        .option("--log-format", "FORMAT", "text or json (text)", choose_log_format)
        .option("--log-level", "LEVEL", "debug, info, warning or error (warning)", choose_log_level);
}

Result<ops::Monitor> Monitoring::start(ops::MonitorOptions options) const {
    options.listen = listen_;
    ops::Monitor monitor = HOLDFAST_TRY(ops::Monitor::start(std::move(options)));
    if (!listen_.empty()) {
        tell("probes and metrics at " + monitor.url());
    }
    return monitor;
}

ops::Controls controls_of(const Client& client) {
    const std::string user =
        environment_variable("SUDO_USER")
            .value_or(environment_variable("USER").value_or(fmt::format("uid {}", ::getuid())));
    return {client, fmt::format("{}@{}", user, host_name())};
}

void record_change(const Client& client, const std::string& change) {
    if (const Result<> recorded = controls_of(client).record(change); !recorded) {
        tell("the change is made, but is missing from the store's log: " + recorded.error().message);
    }
}

}  // namespace holdfast::cli
