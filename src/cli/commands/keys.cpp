#include <fmt/core.h>

#include <holdfast/postgres/idempotency.hpp>

#include "cli/commands.hpp"
#include "cli/database_options.hpp"
#include "cli/json_output.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "command/post.hpp"
#include "core/file.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct KeyArguments {
    DatabaseOptions database{};
    std::string tenant{};
    std::string key{};
    std::optional<std::uint16_t> status{};
    std::optional<std::string> body_file{};
    std::optional<std::string> header_file{};
    Duration keep = postgres::IdempotencyKey{}.keep;
    bool run_again = false;
    bool json = false;
};

ExitStatus list_keys(const KeyArguments& arguments) {
    const postgres::Pool pool = HOLDFAST_TRY(arguments.database.open());
    Table table({"TENANT", "KEY", "UNKNOWN SINCE"});
    for (postgres::UnknownKey after;;) {
        const auto page = HOLDFAST_TRY(postgres::list_unknown_keys(pool, after));
        if (page.empty()) {
            return (arguments.json ? Result<>() : table.finish()).map([] { return 0; });
        }
        for (const postgres::UnknownKey& unknown : page) {
            JsonLine line;
            line.text("tenant", unknown.tenant).text("key", unknown.key).time("since", unknown.since);
            HOLDFAST_TRY(arguments.json
                             ? print_line(line.str())
                             : table.add({unknown.tenant, unknown.key, local_time(unknown.since)}));
        }
        after = page.back();
    }
}

Result<std::optional<http::Response>> response_for_repeats(const KeyArguments& arguments) {
    if (arguments.status.has_value() == arguments.run_again) {
        return fail(Error::invalid_input(
            "give --status if the request took effect, or else --run-again if it did not and never will"));
    }
    if (!arguments.status) {
        if (arguments.body_file || arguments.header_file) {
            return fail(Error::invalid_input("--body-file and --header-file go with --status"));
        }
        return std::nullopt;
    }
    http::Response response{.status = *arguments.status};
    if (arguments.header_file) {
        response.headers = HOLDFAST_TRY(command::read_header_file(*arguments.header_file));
    }
    if (arguments.body_file) {
        response.body = HOLDFAST_TRY(read_small_file(*arguments.body_file, std::size_t{16} << 20));
    }
    return response;
}

ExitStatus resolve_unknown_key(const KeyArguments& arguments) {
    const std::optional<http::Response> response = HOLDFAST_TRY(response_for_repeats(arguments));
    const postgres::Pool pool = HOLDFAST_TRY(arguments.database.open());
    HOLDFAST_TRY(postgres::resolve_key(
        pool, {.tenant = arguments.tenant, .key = arguments.key, .keep = arguments.keep}, response));
    const std::string outcome =
        response ? fmt::format("a repeat now gets status {}", response->status) : "a repeat now runs again";
    return print_line(arguments.json ? JsonLine().number("resolved", 1).str() : outcome).map([] {
        return 0;
    });
}

}  // namespace

void describe_keys(const Program& program) {
    auto arguments = std::make_shared<KeyArguments>();
    const Command keys = program.root.subcommand("keys", "Resolve idempotency keys whose outcome is unknown");
    const auto add = [&](const std::string& name, const std::string& summary) {
        return arguments->database.subcommand(keys, name, summary, arguments->json);
    };
    add("list", "List the keys whose outcome is unknown").runs(arguments, list_keys);
    add("resolve", "Say what became of a key's request")
        .argument("KEY", "From `keys list`", into(arguments->key))
        .option("--tenant", "NAME", "The key's tenant, if it has one", into(arguments->tenant))
        .option("--status", "N", "It has ended: repeats get this HTTP status", into(arguments->status))
        .option("--body-file", "FILE", "And these bytes as the body", into(arguments->body_file))
        .option("--header-file", "FILE", "And these headers, as 'Name: value' lines",
                into(arguments->header_file))
        .option("--keep", "DURATION", "How long that answer is kept (24h)", into(arguments->keep))
        .flag("--run-again", "It took no effect, and never will: a repeat runs it", arguments->run_again)
        .explain("Ask the other system first. A wrong --run-again lets the effect happen twice.")
        .runs(arguments, resolve_unknown_key);
}

}  // namespace holdfast::cli
