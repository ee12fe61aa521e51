#include <fmt/core.h>

#include <holdfast/jobs/shutdown.hpp>
#include <holdfast/ops/chaos.hpp>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "command/child_process.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"

namespace holdfast::cli {
namespace {

ExitStatus run_chaos(const ops::ChaosProxyOptions& given) {
    ops::ChaosProxyOptions options = given;
    if (options.admin.empty() && options.upstream.starts_with("tcp:")) {
        // Nothing else could give this proxy a fault.
        options.admin = "127.0.0.1:0";
    }
    HOLDFAST_TRY(command::raise_file_limit());
    const Shutdown shutdown = shutdown_on_signals();
    const ops::ChaosProxy proxy = HOLDFAST_TRY(ops::ChaosProxy::start(options));
    HOLDFAST_TRY(print(fmt::format("listening on {}\nadmin API at {}\n", proxy.url(), proxy.admin_url())));
    HOLDFAST_TRY(flush_output());
    sleep_unless_stopped(max_duration, shutdown.begin);
    return 0;
}

}  // namespace

void describe_chaos(const Program& program) {
    auto options = std::make_shared<ops::ChaosProxyOptions>();
    program.root.subcommand("chaos", "Run a proxy that breaks requests on demand, for tests")
        .option("--upstream", "URL", "http://HOST:PORT, https://HOST:PORT or tcp://HOST:PORT",
                into(options->upstream))
        .option("--listen", "HOST:PORT", "Where clients connect (a free port on 127.0.0.1)",
                into(options->listen))
        .option("--admin", "HOST:PORT", "An address for the admin API alone", into(options->admin))
        .option("--seed", "N", "The same seed gives the same faults (1)", into(options->seed))
        .option("--ca-file", "FILE", "The certificates to trust for an https upstream",
                into(options->ca_file))
        .explain(
            "It prints its address and that of its admin API, which has no authentication. To add a fault:\n"
            R"(curl ADMIN -d '{"statusCode": 429, "burstCount": 25, "retryAfterSeconds": 3}')")
        .runs(options, run_chaos);
}

}  // namespace holdfast::cli
