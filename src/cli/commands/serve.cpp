#include <cstdlib>
#include <thread>

#include <fmt/core.h>

#include <holdfast/dashboard/dashboard.hpp>

#include "cli/commands.hpp"
#include "cli/monitoring.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"

namespace holdfast::cli {
namespace {

struct ServeArguments {
    const StoreOptions& store;
    DashboardOptions dashboard{};
    std::optional<std::string> token_file{};
    Monitoring monitoring{};
};

/// Empty if none is given. No option takes the token itself, as other users can read a command line.
Result<std::string> given_token(const std::optional<std::string>& file) {
    if (!file) {
        return std::string(trim(environment_variable("HOLDFAST_DASHBOARD_TOKEN").value_or("")));
    }
    return read_secret_file(*file, "token");
}

ExitStatus serve_dashboard(const ServeArguments& arguments) {
    DashboardOptions options = arguments.dashboard;
    options.token = HOLDFAST_TRY(given_token(arguments.token_file));
    auto client = arguments.store.open(StoreOptions::Create::no);
    if (!client && arguments.store.is_unused_default(client.error())) {
        // So that it can be started first, and show the first job arrive.
        client = arguments.store.open(StoreOptions::Create::yes);
    }
    std::jthread impatience;
    const Shutdown shutdown = shutdown_on_signals();
    const Dashboard dashboard = HOLDFAST_TRY(Dashboard::start(HOLDFAST_TRY(client), options));
    const ops::Monitor monitor = HOLDFAST_TRY(arguments.monitoring.start(
        {.store = *client, .all_queues = true, .name = "holdfast serve", .shutdown = shutdown.begin}));
    // A token that the user has is kept out of whatever collects this output.
    HOLDFAST_TRY(print_line(options.token.empty() ? dashboard.sign_in_url() : dashboard.url()));
    HOLDFAST_TRY(flush_output());
    sleep_unless_stopped(max_duration, shutdown.begin);
    // Calls to a store that is away would hold up the end, and there is nothing to save.
    impatience = std::jthread([](const std::stop_token& ended) {
        if (sleep_unless_stopped(std::chrono::seconds{1}, ended)) {
            std::_Exit(0);
        }
    });
    return 0;
}

}  // namespace

void describe_serve(const Program& program) {
    auto arguments = std::make_shared<ServeArguments>(ServeArguments{.store = program.store});
    const Command command = program.add("serve", "Serve the dashboard and its JSON API");
    command
        .option("--listen", "HOST:PORT", fmt::format("Where it listens ({})", arguments->dashboard.listen),
                into(arguments->dashboard.listen))
        .option("--token-file", "FILE", "Holds the token; by default $HOLDFAST_DASHBOARD_TOKEN, or a new one",
                into(arguments->token_file))
        .option("--public-url", "URL", "Where users reach it, if by a name or through a proxy",
                into(arguments->dashboard.public_url))
        .flag("--read-only", "Refuse every change", arguments->dashboard.read_only);
    arguments->monitoring.describe(command, "--metrics");
    command.explain("It prints its address. If it made the token, that is a link which signs you in.")
        .runs(arguments, serve_dashboard);
}

}  // namespace holdfast::cli
