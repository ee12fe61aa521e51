#include "jobs/tenant_json.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "jobs/option_reader.hpp"
#include "jobs/tenant_limits.hpp"

namespace holdfast::detail {
namespace {

boost::json::value parse_or_null(std::string_view json) {
    boost::json::error_code ignored;
    return boost::json::parse(json, ignored);
}

QueueRate read_rate(const OptionReader& in) {
    return {.max = in["rate"].count(), .window = in["window"].duration().value_or(QueueRate{}.window)};
}

}  // namespace

std::string encode_tier(const Tier& tier) {
    const Adaptation& rule = tier.adaptive;
    return boost::json::serialize(
        boost::json::object{{"weight", tier.weight},
                            {"concurrency", tier.concurrency},
                            {"rate", tier.rate.max},
                            {"window", tier.rate.window.count()},
                            {"burst", tier.burst},
                            {"backlog", tier.max_backlog},
                            {"headroom", tier.headroom},
                            {"urgent", tier.urgent_priority},
                            {"adapts", adapted_names.at(static_cast<std::size_t>(rule.of))},
                            {"floor", rule.floor},
                            {"decrease", rule.decrease},
                            {"hold", rule.hold.count()},
                            {"increase", rule.increase},
                            {"every", rule.window.count()},
                            {"remember", rule.remember}});
}

std::string encode_settings(const TenantSettings& settings) {
    if (settings == TenantSettings{}) {
        return "";
    }
    boost::json::object out{{"tier", settings.tier}};
    for (const auto& [name, limit] : {std::pair{"weight", settings.weight},
                                      {"concurrency", settings.concurrency},
                                      {"backlog", settings.max_backlog}}) {
        if (limit) {
            out[name] = *limit;
        }
    }
    if (settings.rate) {
        out["rate"] = settings.rate->max;
        out["window"] = settings.rate->window.count();
    }
    return boost::json::serialize(out);
}

Tier decode_tier(std::string_view json) {
    const boost::json::value value = parse_or_null(json);
    const OptionReader in(&value);
    const auto* const of = std::ranges::find(adapted_names, in["adapts"].text());
    if (of == adapted_names.end()) {
        return {};
    }
    const Tier tier{.weight = in["weight"].count(),
                    .concurrency = in["concurrency"].count(),
                    .rate = read_rate(in),
                    .burst = in["burst"].count(),
                    .max_backlog = in["backlog"].count(),
                    .headroom = in["headroom"].count(),
                    .urgent_priority = in["urgent"].count(),
                    .adaptive = {.of = static_cast<Adaptation::Of>(of - adapted_names.begin()),
                                 .floor = in["floor"].count(),
                                 .decrease = in["decrease"].number(1),
                                 .hold = in["hold"].duration().value_or(Duration{}),
                                 .increase = in["increase"].count(),
                                 .window = in["every"].duration().value_or(Duration{}),
                                 .remember = in["remember"].flag()}};
    return tier.validate() ? tier : Tier{};
}

TenantSettings decode_settings(std::string_view json) {
    const boost::json::value value = parse_or_null(json);
    const OptionReader in(&value);
    if (!in.is_object()) {
        return {};
    }
    const auto limit = [&](std::string_view name) {
        return in[name].is_number() ? std::optional(in[name].count()) : std::nullopt;
    };
    const TenantSettings settings{.tier = in["tier"].text(),
                                  .weight = limit("weight"),
                                  .concurrency = limit("concurrency"),
                                  .rate = limit("rate") ? std::optional(read_rate(in)) : std::nullopt,
                                  .max_backlog = limit("backlog")};
    return validate_settings(settings) ? settings : TenantSettings{};
}

}  // namespace holdfast::detail
