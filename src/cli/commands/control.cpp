#include <algorithm>

#include <fmt/core.h>

#include <holdfast/ops/processes.hpp>

#include "cli/commands.hpp"
#include "cli/monitoring.hpp"
#include "cli/shared_options.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "ops/control_note.hpp"

namespace holdfast::cli {
namespace {

struct SteeringArguments {
    const StoreOptions& store;
    std::string name{};
    std::string value{};
    std::string tenant{};
    bool process = false;
    bool json = false;

    [[nodiscard]] Result<Client> client() const { return store.open(StoreOptions::Create::no); }
    [[nodiscard]] Result<ops::Controls> controls() const { return client().map(controls_of); }

    /// What `parse` makes of the value, or nothing for "off".
    template <class Parse>
    [[nodiscard]] auto setting(Parse parse) const {
        const auto some = [](auto parsed) { return std::optional(parsed); };
        using Setting = decltype(parse(value).map(some));
        return value == "off" ? Setting() : parse(value).map(some);
    }
};

/// Prints the change as it was recorded.
ExitStatus confirm(const ops::Controls& controls) {
    HOLDFAST_TRY(print_line(HOLDFAST_TRY(controls.read()).changes.back().text));
    return 0;
}

/// A control may be meant for a process that has yet to start; but a typo must not pass for success.
Result<> tell_unless_reported(const Client& client, std::string_view what, const std::string& dependency,
                              const std::function<bool(const ops::ProcessRecord&)>& reports) {
    if (std::ranges::none_of(HOLDFAST_TRY(ops::list_processes(client)), reports)) {
        tell(fmt::format("no running process reports {} '{}'", what, printable(dependency)));
    }
    return {};
}

ExitStatus control_breaker(const SteeringArguments& arguments) {
    const auto state = HOLDFAST_TRY(arguments.setting(ops::parse_forced_state));
    const Client client = HOLDFAST_TRY(arguments.client());
    const ops::Controls controls = controls_of(client);
    HOLDFAST_TRY(controls.force_breaker({arguments.name, arguments.tenant}, state));
    const auto has_it = [&](const ops::ProcessRecord& process) {
        return std::ranges::any_of(
            process.breakers, [&](const auto& breaker) { return breaker.name.dependency == arguments.name; });
    };
    HOLDFAST_TRY(state ? tell_unless_reported(client, "a breaker of", arguments.name, has_it) : Result<>());
    return confirm(controls);
}

ExitStatus control_rate(const SteeringArguments& arguments) {
    const auto rate = HOLDFAST_TRY(arguments.setting([](std::string_view text) {
        return parse_rate(text).map(
            [](QueueRate parsed) { return policy::EmergencyRate{parsed.max, parsed.window}; });
    }));
    const Client client = HOLDFAST_TRY(arguments.client());
    const ops::Controls controls = controls_of(client);
    HOLDFAST_TRY(controls.limit_rate(arguments.name, rate));
    const auto has_it = [&](const ops::ProcessRecord& process) {
        return std::ranges::count(process.dependencies, arguments.name) > 0;
    };
    HOLDFAST_TRY(rate ? tell_unless_reported(client, "policies for", arguments.name, has_it) : Result<>());
    return confirm(controls);
}

ExitStatus control_concurrency(const SteeringArguments& arguments) {
    using Kind = ops::WorkerGroup::Kind;
    const auto most = HOLDFAST_TRY(
        arguments.setting([](std::string_view text) { return parse_count(text, limits::concurrency); }));
    const ops::Controls controls = HOLDFAST_TRY(arguments.controls());
    HOLDFAST_TRY(
        controls.limit_concurrency({arguments.process ? Kind::process : Kind::queue, arguments.name}, most));
    return confirm(controls);
}

ExitStatus show_controls(const SteeringArguments& arguments) {
    const ops::ControlState state = HOLDFAST_TRY(HOLDFAST_TRY(arguments.controls()).read());
    if (arguments.json) {
        return print_line(ops::encode_controls(state)).map([] { return 0; });
    }
    Table table;
    for (const auto& [breaker, held] : state.policies.breakers) {
        HOLDFAST_TRY(table.add(
            {"breaker", breaker.dependency + (breaker.tenant.empty() ? "" : ", tenant " + breaker.tenant),
             std::string(to_string(held))}));
    }
    for (const auto& [dependency, rate] : state.policies.rates) {
        HOLDFAST_TRY(
            table.add({"rate", dependency, fmt::format("{}/{}", rate.max, format_duration(rate.window))}));
    }
    for (const auto& [workers, most] : state.concurrency) {
        HOLDFAST_TRY(table.add({"concurrency", workers.name, std::to_string(most)}));
    }
    return table.finish().map([] { return 0; });
}

ExitStatus show_control_log(const SteeringArguments& arguments) {
    Table table;
    for (const ops::ControlChange& change : HOLDFAST_TRY(HOLDFAST_TRY(arguments.controls()).read()).changes) {
        HOLDFAST_TRY(table.add({local_time(change.time), change.actor, change.text}));
    }
    return table.finish().map([] { return 0; });
}

}  // namespace

void describe_control(const Program& program) {
    auto arguments = std::make_shared<SteeringArguments>(SteeringArguments{.store = program.store});
    const Program control{.root = program.add("control", "Steer running processes, without a restart"),
                          .store = program.store,
                          .command = program.command};

    control.add("breaker", "Hold a dependency's circuit breakers in a state")
        .argument("DEPENDENCY", "Its name", into(arguments->name))
        .argument("STATE", "forced_open, disabled or metrics_only; off releases them", into(arguments->value))
        .option("--tenant", "TEXT", "Only this tenant's own breaker", into(arguments->tenant))
        .runs(arguments, control_breaker);
    control.add("rate", "Put an emergency limit on each process's calls to a dependency")
        .argument("DEPENDENCY", "Its name", into(arguments->name))
        .argument("RATE", "Such as 100/1m or 5/s; off lifts it", into(arguments->value))
        .runs(arguments, control_rate);
    control.add("concurrency", "Lower the concurrency of each of a queue's workers")
        .argument("QUEUE", "Its name", into(arguments->name))
        .argument("N", "The most jobs that each holds; off restores its own", into(arguments->value))
        .flag("--process", "QUEUE is the id of one process, from `holdfast workers`", arguments->process)
        .runs(arguments, control_concurrency);
    control.add("show", "Show the controls that are set")
        .flag("--json", "Print JSON, with the log", arguments->json)
        .runs(arguments, show_controls);
    control.add("log", "Show the last 200 changes, and who made them").runs(arguments, show_control_log);
}

}  // namespace holdfast::cli
