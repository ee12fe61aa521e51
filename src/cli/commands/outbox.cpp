#include <fmt/core.h>

#include <holdfast/postgres/outbox.hpp>
#include <holdfast/postgres/schema.hpp>

#include "cli/commands.hpp"
#include "cli/database_options.hpp"
#include "cli/json_output.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct OutboxArguments {
    DatabaseOptions database{};
    std::vector<std::string> rows{};
    bool all = false;
    bool json = false;
};

Result<> for_each_set_aside(const postgres::Pool& pool,
                            const std::function<Result<>(const postgres::StoredEvent&)>& visit) {
    for (std::int64_t after = 0;;) {
        const auto events = HOLDFAST_TRY(postgres::list_set_aside(pool, after));
        if (events.empty()) {
            return {};
        }
        for (const postgres::StoredEvent& event : events) {
            HOLDFAST_TRY(visit(event));
        }
        after = events.back().row;
    }
}

ExitStatus migrate_database(const OutboxArguments& arguments) {
    HOLDFAST_TRY(postgres::migrate(HOLDFAST_TRY(arguments.database.open())));
    return print_line("the tables are up to date").map([] { return 0; });
}

ExitStatus show_outbox(const OutboxArguments& arguments) {
    const auto status = HOLDFAST_TRY(postgres::outbox_status(HOLDFAST_TRY(arguments.database.open())));
    if (arguments.json) {
        JsonLine line;
        line.number("pending", status.pending)
            .number("held", status.held)
            .number("set_aside", status.set_aside)
            .number("oldest_pending_ms", static_cast<std::uint64_t>(status.oldest_pending_age.count()));
        return print_line(line.str()).map([] { return 0; });
    }
    Table table({"PENDING", "HELD", "SET ASIDE", "OLDEST PENDING"});
    HOLDFAST_TRY(table.add({std::to_string(status.pending), std::to_string(status.held),
                            std::to_string(status.set_aside), format_duration(status.oldest_pending_age)}));
    return table.finish().map([] { return 0; });
}

ExitStatus list_outbox(const OutboxArguments& arguments) {
    Table table({"ROW", "TOPIC", "KEY", "NAME", "CREATED", "ATTEMPTS", "ERROR"});
    const auto show = [&](const postgres::StoredEvent& event) {
        if (!arguments.json) {
            return table.add({std::to_string(event.row), event.topic, event.key, event.name,
                              local_time(event.created), std::to_string(event.attempts), event.error});
        }
        JsonLine line;
        line.number("row", static_cast<std::uint64_t>(event.row))
            .text("id", event.id)
            .text("topic", event.topic)
            .text("key", event.key)
            .text("name", event.name)
            .text("tenant", event.tenant)
            .json("payload",
                  event.payload.empty() ? std::nullopt : std::optional<std::string_view>(event.payload))
            .time("created_at", event.created)
            .number("attempts", event.attempts)
            .text("error", event.error);
        return print_line(line.str());
    };
    HOLDFAST_TRY(for_each_set_aside(HOLDFAST_TRY(arguments.database.open()), show));
    return (arguments.json ? Result<>() : table.finish()).map([] { return 0; });
}

ExitStatus change_outbox(const OutboxArguments& arguments, std::string_view done,
                         Result<> (*change)(const postgres::Pool&, std::int64_t)) {
    if (arguments.rows.empty() != arguments.all) {
        return fail(Error::invalid_input("name rows from `holdfast outbox list`, or else give --all"));
    }
    std::vector<std::int64_t> rows;
    rows.reserve(arguments.rows.size());
    for (const std::string& text : arguments.rows) {
        rows.push_back(static_cast<std::int64_t>(
            HOLDFAST_TRY(parse_count(text, std::numeric_limits<std::int64_t>::max()))));
    }
    const postgres::Pool pool = HOLDFAST_TRY(arguments.database.open());
    std::uint64_t count = 0;
    const auto apply = [&](std::int64_t row) {
        return change(pool, row).map([&] { ++count; }).map_error([&](const Error& error) {
            return count == 0 ? error : error.within(fmt::format("{} {}, then", done, count));
        });
    };
    for (const std::int64_t row : rows) {
        HOLDFAST_TRY(apply(row));
    }
    if (arguments.all) {
        HOLDFAST_TRY(for_each_set_aside(pool, [&](const auto& event) { return apply(event.row); }));
    }
    return print_count(done, count, arguments.json, "event").map([] { return 0; });
}

ExitStatus retry_events(const OutboxArguments& arguments) {
    return change_outbox(arguments, "retried", postgres::retry_set_aside);
}

ExitStatus discard_events(const OutboxArguments& arguments) {
    return change_outbox(arguments, "discarded", postgres::discard_set_aside);
}

}  // namespace

void describe_outbox(const Program& program) {
    auto arguments = std::make_shared<OutboxArguments>();
    const Command outbox =
        program.root.subcommand("outbox", "Look into the outbox, and mend what is set aside");
    const auto add = [&](const std::string& name, const std::string& summary) {
        return arguments->database.subcommand(outbox, name, summary, arguments->json);
    };
    const auto choosing = [&](const Command& command) {
        return command.arguments("ROW", "From `outbox list`", arguments->rows, Command::Need::optional)
            .flag("--all", "All that are set aside", arguments->all);
    };
    add("status", "Count the events that are not yet delivered").runs(arguments, show_outbox);
    add("list", "List the events that are set aside").runs(arguments, list_outbox);
    choosing(add("retry", "Give set-aside events their attempts again")).runs(arguments, retry_events);
    choosing(add("discard", "Delete set-aside events, so that their keys go on"))
        .runs(arguments, discard_events);

    const Command migrate = program.root.subcommand("migrate", "Create or upgrade the tables in PostgreSQL");
    arguments->database.describe(migrate);
    migrate.runs(arguments, migrate_database);
}

}  // namespace holdfast::cli
