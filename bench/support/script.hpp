#pragma once

// Timing whole processes, started from a shell as users start them.

#include <stdexcept>

#include <fmt/core.h>

#include "bench/support/report.hpp"
#include "core/text.hpp"
#include "support/process.hpp"

namespace holdfast::bench {

/// How a script calls the program on one store.
inline std::string holdfast_on(std::string_view store) {
    return fmt::format("holdfast --store '{}'", store);
}

/// How a script calls bench/peers/bullmq-program.mjs on one queue.
inline std::string bullmq_on(int port, std::string_view queue) {
    return fmt::format("node '{}/bench/peers/bullmq-program.mjs' {} {}", HOLDFAST_SOURCE_DIR, port, queue);
}

/// The seconds that bash takes for `script`. Throws unless it succeeds and its output holds `expected`.
inline double script_seconds(const std::string& script, std::string_view expected) {
    const testing::ProcessOptions options{
        .folder = HOLDFAST_SOURCE_DIR "/build/node",
        .environment = {{"PATH", HOLDFAST_BINARY_DIR "/bin:" + environment_variable("PATH").value_or("")},
                        {"no_proxy", "127.0.0.1"}}};
    testing::ProcessEnd end;
    const double seconds = seconds_for([&] {
        end = testing::Process({"bash", "-e", "-o", "pipefail", "-c", script}, options)
                  .wait(std::chrono::minutes{10});
    });
    if (end.status != 0 || end.out.find(expected) == std::string::npos) {
        throw std::runtime_error(fmt::format("`{}` failed: {}{}", script, printable(end.out), end.err));
    }
    return seconds;
}

}  // namespace holdfast::bench
