#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/monitoring.hpp"
#include "cli/shared_options.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/try.hpp"
#include "jobs/tenant_status_json.hpp"
#include "ops/tenant_pages.hpp"

namespace holdfast::cli {
namespace {

struct TenantArguments {
    const StoreOptions& store;
    std::optional<std::string> name{}, config{}, tier{}, removed_tier{};
    /// Its `tier` is not used.
    TenantSettings own{};
    std::optional<std::uint32_t> pin{};
    bool reset = false, pause = false, resume = false, unpin = false, tiers = false, json = false;

    [[nodiscard]] bool sets_limits() const { return reset || tier || own != TenantSettings{}; }
    [[nodiscard]] bool changes_one() const { return sets_limits() || pause || resume || pin || unpin; }
};

std::string limit_cell(std::uint64_t limit) {
    return limit > 0 ? std::to_string(limit) : "-";
}

std::string limit_cell(const QueueRate& rate) {
    return rate.max > 0 ? detail::format_rate(rate) : "-";
}

/// "50/1s of 200/1s", if the limit in force is not the tier's.
template <class Limit>
std::string limit_cell(const Limit& in_force, const Limit& ceiling) {
    const bool differs = in_force != ceiling && limit_cell(ceiling) != "-";
    return differs ? fmt::format("{} of {}", limit_cell(in_force), limit_cell(ceiling))
                   : limit_cell(in_force);
}

std::vector<std::string> tenant_row(const TenantStatus& tenant) {
    const Duration cooldown = std::chrono::ceil<std::chrono::seconds>(tenant.cooldown);
    return {tenant.name,
            tenant.settings.tier,
            std::string(detail::tenant_state(tenant)),
            tenant.limits.max_backlog == 0
                ? std::to_string(tenant.backlog)
                : fmt::format("{} of {}", tenant.backlog, tenant.limits.max_backlog),
            std::to_string(tenant.active),
            std::to_string(tenant.limits.weight),
            limit_cell(tenant.concurrency, tenant.limits.concurrency),
            limit_cell(tenant.rate, tenant.limits.rate),
            cooldown > Duration{} ? format_duration(cooldown) : "-"};
}

Result<> print_tenants(const Tenants& tenants, const TenantArguments& arguments) {
    Table table(
        {"TENANT", "TIER", "STATE", "BACKLOG", "ACTIVE", "WEIGHT", "CONCURRENCY", "RATE", "COOLDOWN"});
    const auto print_page = [&](const std::vector<TenantStatus>& page) -> Result<> {
        for (const TenantStatus& tenant : page) {
            HOLDFAST_TRY(arguments.json ? print_line(detail::tenant_json(tenant).str())
                                        : table.add(tenant_row(tenant)));
        }
        return {};
    };
    HOLDFAST_TRY(arguments.name ? print_page({HOLDFAST_TRY(tenants.status(*arguments.name))})
                                : ops::for_each_tenant_page(tenants, print_page));
    return arguments.json ? Result<>() : table.finish();
}

Result<> print_tiers(const Tenants& tenants, bool json) {
    Table table({"TIER", "WEIGHT", "CONCURRENCY", "RATE", "MAX-BACKLOG", "HEADROOM", "ADAPTS"});
    for (const auto& [name, tier] : HOLDFAST_TRY(tenants.tiers())) {
        const std::string adapts(detail::adapted_names.at(static_cast<std::size_t>(tier.adaptive.of)));
        HOLDFAST_TRY(json ? print_line(detail::tier_json(tier).text("name", name).str())
                          : table.add({name, std::to_string(tier.weight), limit_cell(tier.concurrency),
                                       limit_cell(tier.rate), limit_cell(tier.max_backlog),
                                       limit_cell(tier.headroom), adapts}));
    }
    return json ? Result<>() : table.finish();
}

Result<> change_one(const Tenants& tenants, const std::string& name, const TenantArguments& arguments) {
    if (arguments.sets_limits()) {
        const TenantSettings& given = arguments.own;
        const TenantSettings old =
            arguments.reset ? TenantSettings{} : HOLDFAST_TRY(tenants.status(name)).settings;
        HOLDFAST_TRY(
            tenants.set(name, {.tier = arguments.tier.value_or(old.tier),
                               .weight = given.weight ? given.weight : old.weight,
                               .concurrency = given.concurrency ? given.concurrency : old.concurrency,
                               .rate = given.rate ? given.rate : old.rate,
                               .max_backlog = given.max_backlog ? given.max_backlog : old.max_backlog}));
    }
    HOLDFAST_TRY(arguments.pin || arguments.unpin ? tenants.pin(name, arguments.pin) : Result<>());
    HOLDFAST_TRY(arguments.pause ? tenants.pause(name) : Result<>());
    return arguments.resume ? tenants.resume(name) : Result<>();
}

/// What `change_one` did, for the store's log.
std::string tenant_change_text(const TenantArguments& arguments) {
    std::vector<std::string> parts;
    const auto add_if = [&](bool given, std::string part) {
        if (given) {
            parts.push_back(std::move(part));
        }
    };
    const TenantSettings& own = arguments.own;
    add_if(arguments.reset, "reset");
    add_if(arguments.tier.has_value(), "tier " + arguments.tier.value_or(""));
    add_if(own.weight.has_value(), fmt::format("weight {}", own.weight.value_or(0)));
    add_if(own.concurrency.has_value(), fmt::format("concurrency {}", own.concurrency.value_or(0)));
    add_if(own.rate.has_value(), "rate " + detail::format_rate(own.rate.value_or(QueueRate{})));
    add_if(own.max_backlog.has_value(), fmt::format("max backlog {}", own.max_backlog.value_or(0)));
    add_if(arguments.pin.has_value(), fmt::format("pinned at {}", arguments.pin.value_or(0)));
    add_if(arguments.unpin, "unpinned");
    add_if(arguments.pause, "paused");
    add_if(arguments.resume, "resumed");
    return fmt::format("tenant '{}': {}", arguments.name.value_or(""), fmt::join(parts, ", "));
}

ExitStatus manage_tenants(const TenantArguments& arguments) {
    if (arguments.changes_one() && !arguments.name) {
        return fail(Error::invalid_input("name the tenant to change: holdfast tenant NAME OPTION…"));
    }
    const TenantConfig config =
        arguments.config ? HOLDFAST_TRY(TenantConfig::load(*arguments.config)) : TenantConfig{};
    if (arguments.config && config.tiers.empty() && config.tenants.empty()) {
        return fail(
            Error::invalid_input("nothing is listed under 'tiers:' or 'tenants:'").within(*arguments.config));
    }
    // Limits may well be set before the first job is added.
    const bool sets_up = arguments.config || arguments.sets_limits();
    const auto client = arguments.store.open(sets_up ? StoreOptions::Create::yes : StoreOptions::Create::no);
    if (!client && !arguments.name && arguments.store.is_unused_default(client.error())) {
        return 0;
    }
    const Tenants tenants(HOLDFAST_TRY(client));
    if (arguments.config) {
        HOLDFAST_TRY(tenants.apply(config));
        record_change(*client, fmt::format("stored the tiers and tenants of {}", *arguments.config));
    }
    HOLDFAST_TRY(arguments.name ? change_one(tenants, *arguments.name, arguments) : Result<>());
    if (arguments.changes_one()) {
        record_change(*client, tenant_change_text(arguments));
    }
    if (arguments.removed_tier) {
        HOLDFAST_TRY(tenants.remove_tier(*arguments.removed_tier));
        record_change(*client, fmt::format("removed tier '{}'", *arguments.removed_tier));
    }
    HOLDFAST_TRY(arguments.tiers || arguments.removed_tier ? print_tiers(tenants, arguments.json)
                                                           : print_tenants(tenants, arguments));
    return 0;
}

}  // namespace

void describe_tenant(const Program& program) {
    auto arguments = std::make_shared<TenantArguments>(TenantArguments{.store = program.store});
    TenantSettings& own = arguments->own;
    program.add("tenant", "Show tenants' backlogs, limits and cooldowns, or change them")
        .argument("NAME", "By default, all tenants", into(arguments->name), Command::Need::optional)
        .option("--config", "FILE", "Store the tiers and tenants of this YAML file", into(arguments->config))
        .option("--tier", "NAME", "Put the tenant in this tier", into(arguments->tier))
        .option("--weight", "N", "Jobs that it starts in each of its turns", into(own.weight))
        .option("--concurrency", "N", "Jobs that run at once; 0 for no limit", into(own.concurrency))
        .option("--rate", "N/DURATION", "Jobs that start, such as 100/1m; 0 for no limit",
                into(own.rate, parse_rate))
        .option("--max-backlog", "N", "Refuse jobs beyond so many that wait; 0 for no limit",
                into(own.max_backlog))
        .flag("--reset", "Drop its tier and its own limits", arguments->reset)
        .flag("--pause", "Start none of its jobs", arguments->pause)
        .flag("--resume", "End a pause or a cooldown, and forget its throttling", arguments->resume)
        .option("--pin", "N", "Fix its adaptive limit", into(arguments->pin))
        .flag("--unpin", "Let that limit adapt again", arguments->unpin)
        .flag("--tiers", "Show the tiers instead", arguments->tiers)
        .option("--remove-tier", "NAME", "Remove a tier that has no tenants", into(arguments->removed_tier))
        .flag("--json", "Print JSON Lines", arguments->json)
        .exclusive({"--pause", "--resume"})
        .exclusive({"--pin", "--unpin"})
        .explain("A tenant's limits hold across all queues and workers, and take effect at once.")
        .runs(arguments, manage_tenants);
}

}  // namespace holdfast::cli
