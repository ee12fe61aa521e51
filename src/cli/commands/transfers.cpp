#include <fmt/core.h>

#include <holdfast/transfer/status.hpp>

#include "cli/route_options.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct TransfersArguments {
    const StoreOptions& store;
    std::string action = "list";
    std::string id{};
    objects::LocationOptions destination{};
    bool json = false;
};

Result<> print_transfers(const Client& client, bool json) {
    Table table({"TRANSFER", "STATE", "OBJECTS", "FAILED", "BYTES", "STARTED", "SOURCE", "DESTINATION"});
    for (const transfer::TransferStatus& status : HOLDFAST_TRY(transfer::list_transfers(client))) {
        const transfer::Totals& totals = status.totals;
        const std::uint64_t done = totals.copied + totals.skipped;
        const char* more = totals.listed ? "" : "+";
        HOLDFAST_TRY(
            json ? print_line(to_json(status))
                 : table.add({status.id.substr(0, 12), std::string(to_string(status.state)),
                              fmt::format("{}/{}{}", done, done + totals.failed + totals.pending, more),
                              std::to_string(totals.failed),
                              fmt::format("{}/{}{}", format_size(totals.bytes_done),
                                          format_size(totals.bytes_found), more),
                              local_time(status.started), status.source, status.destination}));
    }
    return json ? Result<>() : table.finish();
}

ExitStatus manage_transfers(const TransfersArguments& arguments) {
    const bool listing = arguments.action == "list";
    if (listing ? !arguments.id.empty() : arguments.action != "abandon" || arguments.id.empty()) {
        return fail(Error::invalid_input("say 'holdfast transfers list' or 'holdfast transfers abandon ID'"));
    }
    const auto client = arguments.store.open(StoreOptions::Create::no);
    if (!client) {
        return listing && arguments.store.is_unused_default(client.error()) ? ExitStatus(0)
                                                                            : fail(client.error());
    }
    HOLDFAST_TRY(listing ? print_transfers(*client, arguments.json)
                         : transfer::abandon(*client, arguments.id, arguments.destination));
    return 0;
}

}  // namespace

void describe_transfers(const Program& program) {
    auto arguments = std::make_shared<TransfersArguments>(TransfersArguments{.store = program.store});
    const Command command =
        program.add("transfers", "List or abandon copies that are unfinished or have failures");
    command
        .argument("ACTION", "list (the default), or abandon", into(arguments->action),
                  Command::Need::optional)
        .argument("ID", "The transfer to abandon, or the start of its id", into(arguments->id),
                  Command::Need::optional)
        .flag("--json", "Print JSON Lines", arguments->json);
    describe_access(command, "dst", arguments->destination.access);
    command
        .explain("Abandoning frees a transfer's open uploads and temporary files. What it has copied stays.")
        .runs(arguments, manage_transfers);
}

}  // namespace holdfast::cli
