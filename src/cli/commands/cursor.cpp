#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/monitoring.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct CursorArguments {
    const StoreOptions& store;
    std::string space{};
    std::optional<std::string> key{};
    bool reset = false;
    bool json = false;
};

Result<std::vector<Cursor>> chosen_cursors(const Client& client, const CursorArguments& arguments) {
    if (!arguments.key) {
        return arguments.reset ? fail(Error::invalid_input("--reset needs a KEY"))
                               : client.cursors(arguments.space);
    }
    const Partition partition{.space = arguments.space, .key = *arguments.key};
    if (HOLDFAST_TRY(client.cursor(partition)).version == 0) {
        return fail(Error::not_found(fmt::format("there is no cursor '{}' in '{}'", printable(partition.key),
                                                 printable(partition.space))));
    }
    if (arguments.reset) {
        HOLDFAST_TRY(client.reset_cursor(partition));
        record_change(client, fmt::format("reset cursor '{}' in '{}'", partition.key, partition.space));
    }
    return std::vector{HOLDFAST_TRY(client.cursor(partition))};
}

ExitStatus show_cursors(const CursorArguments& arguments) {
    const Client client = HOLDFAST_TRY(arguments.store.open(StoreOptions::Create::no));
    Table table({"KEY", "VERSION", "VALUE"});
    for (const Cursor& cursor : HOLDFAST_TRY(chosen_cursors(client, arguments))) {
        const Partition& partition = cursor.partition;
        JsonLine line;
        line.text("namespace", partition.space)
            .text("key", partition.key)
            .number("version", cursor.version)
            .text("value", cursor.value);
        HOLDFAST_TRY(arguments.json ? print_line(line.str())
                                    : table.add({partition.key, std::to_string(cursor.version),
                                                 cursor.value.value_or("")}));
    }
    return (arguments.json ? Result<>() : table.finish()).map([] { return 0; });
}

}  // namespace

void describe_cursor(const Program& program) {
    auto arguments = std::make_shared<CursorArguments>(CursorArguments{.store = program.store});
    program.add("cursor", "Show or reset the places that jobs leave for each other")
        .argument("NAMESPACE", "The cursors' namespace", into(arguments->space))
        .argument("KEY", "One partition. With none, all are listed", into(arguments->key),
                  Command::Need::optional)
        .flag("--reset", "Make the partition's next job start from nothing", arguments->reset)
        .flag("--json", "Print JSON", arguments->json)
        .runs(arguments, show_cursors);
}

}  // namespace holdfast::cli
