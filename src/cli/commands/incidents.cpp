#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include <holdfast/postgres/effects.hpp>

#include "cli/commands.hpp"
#include "cli/database_options.hpp"
#include "cli/json_output.hpp"
#include "cli/monitoring.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

using postgres::Effect;
using postgres::Repair;

struct IncidentArguments {
    const StoreOptions& store;
    DatabaseOptions database{};
    postgres::EffectQuery query{};
    std::int64_t id = 0;
    Repair repair{};
    std::string dependency{};
    Duration wait = std::chrono::minutes{10};
    bool json = false;
};

Result<std::int64_t> parse_effect_id(std::string_view text) {
    return static_cast<std::int64_t>(
        HOLDFAST_TRY(parse_count(text, std::numeric_limits<std::int64_t>::max())));
}

Result<Repair::Action> parse_repair_action(std::string_view text) {
    using enum Repair::Action;
    for (const auto& [name, action] : {std::pair("confirm", confirm), std::pair("reject", reject),
                                       std::pair("retry", retry), std::pair("resend", resend)}) {
        if (text == name) {
            return action;
        }
    }
    return fail(Error::invalid_input("it must be confirm, reject, retry or resend"));
}

JsonLine effect_json(const Effect& effect) {
    JsonLine line;
    line.number("id", static_cast<std::uint64_t>(effect.id))
        .text("dependency", effect.dependency)
        .text("tenant", effect.intent.tenant)
        .text("key", effect.intent.key)
        .text("external_key", effect.external_key())
        .text("state", to_string(effect.state))
        .text("outcome", to_utf8(effect.outcome))
        .number("unanswered", effect.unanswered)
        .time("created_at", effect.created_at)
        .time("sent_at", effect.sent_at);
    return line;
}

ExitStatus list_incidents(const IncidentArguments& arguments) {
    const postgres::Pool pool = HOLDFAST_TRY(arguments.database.open());
    Table table({"ID", "DEPENDENCY", "TENANT", "KEY", "RECORDED", "OUTCOME"});
    postgres::EffectQuery query = arguments.query;
    for (bool more = true; more;) {
        const std::vector<Effect> page = HOLDFAST_TRY(list_effects(pool, query));
        for (const Effect& effect : page) {
            query.after = effect.id;
            HOLDFAST_TRY(arguments.json
                             ? print_line(effect_json(effect).str())
                             : table.add({std::to_string(effect.id), effect.dependency, effect.intent.tenant,
                                          effect.intent.key, local_time(effect.created_at), effect.outcome}));
        }
        more = page.size() == query.limit;
    }
    return (arguments.json ? Result<>() : table.finish()).map([] { return 0; });
}

Result<> print_effect(const Effect& effect, const std::vector<postgres::EffectChange>& history) {
    Table facts;
    for (const std::vector<std::string>& fact : std::vector<std::vector<std::string>>{
             {"dependency", effect.dependency},
             {"external key", effect.external_key()},
             {"state", std::string(to_string(effect.state))},
             {"outcome", effect.outcome},
             {"unanswered calls", std::to_string(effect.unanswered)},
             {"job", effect.job ? fmt::format("{} in {}", effect.job->id, effect.job->queue) : ""},
             {"request", effect.intent.request}}) {
        HOLDFAST_TRY(facts.add(fact));
    }
    HOLDFAST_TRY(facts.finish());
    HOLDFAST_TRY(print_line(""));
    Table trail({"AT", "BY", "EVENT", "STATE", "KEY", "DETAIL"});
    for (const postgres::EffectChange& change : history) {
        HOLDFAST_TRY(trail.add({local_time(change.at), change.actor, change.event,
                                std::string(to_string(change.state)), change.external_key, change.detail}));
    }
    return trail.finish();
}

ExitStatus show_incident(const IncidentArguments& arguments) {
    const postgres::Pool pool = HOLDFAST_TRY(arguments.database.open());
    const Effect effect = HOLDFAST_TRY(find_effect(pool, arguments.id));
    const auto history = HOLDFAST_TRY(effect_history(pool, arguments.id));
    if (!arguments.json) {
        return print_effect(effect, history).map([] { return 0; });
    }
    std::vector<std::string> changes;
    changes.reserve(history.size());
    for (const postgres::EffectChange& change : history) {
        changes.push_back(JsonLine()
                              .time("at", change.at)
                              .text("actor", change.actor)
                              .text("event", change.event)
                              .text("state", to_string(change.state))
                              .text("external_key", change.external_key)
                              .text("detail", change.detail)
                              .str());
    }
    HOLDFAST_TRY(print_line(
        effect_json(effect).text("request", effect.intent.request).list("history", changes).str()));
    return 0;
}

ExitStatus repair_incident(const IncidentArguments& arguments) {
    const postgres::Pool pool = HOLDFAST_TRY(arguments.database.open());
    const Effect effect = HOLDFAST_TRY(repair_effect(pool, arguments.id, arguments.repair));
    HOLDFAST_TRY(print_line(arguments.json
                                ? effect_json(effect).str()
                                : fmt::format("effect {} is now {}", effect.id, to_string(effect.state))));
    return 0;
}

ExitStatus reconcile_now(const IncidentArguments& arguments) {
    const Client client = HOLDFAST_TRY(arguments.store.open(StoreOptions::Create::no));
    const JobRef job = HOLDFAST_TRY(postgres::request_reconciliation(client, arguments.dependency));
    record_change(client, fmt::format("reconcile {} (job {})", arguments.dependency, job.id));

    const Queue queue = client.queue(job.queue);
    const Result<std::string> result = queue.wait_for_result(job.id, arguments.wait);
    const JobHistory history = HOLDFAST_TRY(queue.history(job.id));
    for (const std::string& line : history.logs) {
        HOLDFAST_TRY(
            print_line(arguments.json ? JsonLine().text("change", line).str() : printable(line, 2000)));
    }
    if (!result) {
        return fail(result.error().within(fmt::format("job {} in {}", job.id, job.queue)));
    }
    const auto count = [summary = boost::json::parse(*result)](std::string_view name) {
        return summary.at(name).as_int64();
    };
    HOLDFAST_TRY(print_line(arguments.json
                                ? *result
                                : fmt::format("checked {}, changed {}, unresolved {}", count("checked"),
                                              count("changed"), count("unresolved"))));
    return count("unresolved") == 0 ? 0 : 1;
}

}  // namespace

void describe_incidents(const Program& program) {
    auto arguments = std::make_shared<IncidentArguments>(IncidentArguments{.store = program.store});
    const Command incidents =
        program.root.subcommand("incidents", "See and repair outside effects that are stuck");
    const auto add = [&](const std::string& name, const std::string& summary) {
        return arguments->database.subcommand(incidents, name, summary, arguments->json);
    };
    const Reader id = into(arguments->id, parse_effect_id);

    add("list", "List the incidents")
        .option("--state", "STATE", "List the effects in another state, such as pending-confirmation",
                into(arguments->query.state, postgres::parse_effect_state))
        .option("--dependency", "NAME", "Only this dependency's", into(arguments->query.dependency))
        .option("--tenant", "NAME", "Only this tenant's", into(arguments->query.tenant))
        .runs(arguments, list_incidents);
    add("show", "Show an effect and its audit trail")
        .argument("ID", "The effect", id)
        .runs(arguments, show_incident);
    add("repair", "Resolve an incident, on the record")
        .argument("ID", "The effect", id)
        .argument("ACTION", "confirm, reject, retry or resend",
                  into(arguments->repair.action, parse_repair_action))
        .option("--by", "NAME", "Who you are (required)", into(arguments->repair.actor))
        .option("--reason", "TEXT", "Why (required)", into(arguments->repair.reason))
        .option("--result", "TEXT", "For confirm: what the call would have returned",
                into(arguments->repair.result))
        .explain(
            "confirm: it happened. reject: it did not, and is not to.\n"
            "retry: send it again; refused if that could do it twice.\n"
            "resend: send it again, on your word that no earlier call took effect, or will.")
        .runs(arguments, repair_incident);

    const Command reconcile = incidents.subcommand("reconcile", "Have a worker ask the other side now");
    program.store.describe(reconcile);
    reconcile.argument("DEPENDENCY", "The other side's name", into(arguments->dependency))
        .option("--wait", "DURATION", "How long to wait for the worker (10m)", into(arguments->wait))
        .flag("--json", "Print JSON", arguments->json)
        .explain("It prints each change, and exits 1 if an outcome is still unknown.")
        .runs(arguments, reconcile_now);
}

}  // namespace holdfast::cli
