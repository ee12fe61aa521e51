// The keys under `tiers:` and `tenants:` in a config file.

#include <fmt/core.h>

#include <holdfast/policy/catalog.hpp>

#include "core/file.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/names.hpp"
#include "jobs/tenant_limits.hpp"
#include "policy/yaml_reader.hpp"

namespace holdfast {
namespace {

using policy::into;
using policy::Setting;

Result<> read_limit(const Setting& setting, std::uint32_t& limit) {
    return setting.read(limit);
}

Result<> read_limit(const Setting& setting, QueueRate& rate) {
    std::string text;
    HOLDFAST_TRY(setting.read(text));
    return setting.placed(detail::parse_rate(text).map([&](QueueRate parsed) { rate = parsed; }));
}

Result<> read_tier(const Setting& setting, Tier& to) {
    Adaptation& rule = to.adaptive;
    const auto adaptive = [&](const Setting& section) {
        return section.read(
            {{"of", policy::one_of(rule.of, {detail::adapted_names.begin(), detail::adapted_names.end()})},
             {"floor", into(to, rule.floor)},
             {"decrease", into(to, rule.decrease)},
             {"hold", into(to, rule.hold)},
             {"increase", into(to, rule.increase)},
             {"window", into(to, rule.window)},
             {"remember", into(rule.remember)}});
    };
    const auto rate = [&](const Setting& value) {
        return read_limit(value, to.rate).and_then([&] { return value.placed(to.validate()); });
    };
    return setting.read({{"weight", into(to, to.weight)},
                         {"concurrency", into(to, to.concurrency)},
                         {"rate", rate},
                         {"burst", into(to, to.burst)},
                         {"maxBacklog", into(to, to.max_backlog)},
                         {"headroom", into(to, to.headroom)},
                         {"urgentPriority", into(to, to.urgent_priority)},
                         {"adaptive", adaptive}});
}

Result<> read_tenant(const Setting& setting, const TenantConfig& config, TenantSettings& to) {
    const auto own = [&to](auto& limit) -> Setting::Read {
        return [&](const Setting& value) -> Result<> {
            HOLDFAST_TRY(read_limit(value, limit.emplace(std::decay_t<decltype(*limit)>{})));
            return value.placed(detail::validate_settings(to));
        };
    };
    const auto tier = [&](const Setting& value) -> Result<> {
        HOLDFAST_TRY(value.read(to.tier));
        if (to.tier == default_tier || config.tiers.contains(to.tier)) {
            return {};
        }
        std::vector<std::string_view> names;
        names.reserve(config.tiers.size());
        for (const auto& listed : config.tiers) {
            names.emplace_back(listed.first);
        }
        if (!config.tiers.contains(std::string(default_tier))) {
            names.push_back(default_tier);
        }
        return fail(value.choice(names).error());
    };
    return setting.read({{"tier", tier},
                         {"weight", own(to.weight)},
                         {"concurrency", own(to.concurrency)},
                         {"rate", own(to.rate)},
                         {"maxBacklog", own(to.max_backlog)}});
}

template <class Read>
Setting::Read each_named(Read read) {
    return [read](const Setting& section) -> Result<> {
        for (const Setting& entry : HOLDFAST_TRY(section.entries())) {
            HOLDFAST_TRY(entry.placed(detail::validate_label("the name", entry.key())));
            HOLDFAST_TRY(read(entry));
        }
        return {};
    };
}

}  // namespace

Result<TenantConfig> TenantConfig::load(const std::filesystem::path& file) {
    return parse(HOLDFAST_TRY(read_small_file(file.native(), policy::Catalog::max_bytes)), file.native());
}

Result<TenantConfig> TenantConfig::parse(std::string_view yaml, std::string_view file_name) {
    HOLDFAST_TRY(detail::validate_size(printable(file_name, 1000), yaml.size(), policy::Catalog::max_bytes));
    TenantConfig config;
    const auto tier = [&](const Setting& entry) { return read_tier(entry, config.tiers[entry.key()]); };
    const auto tenant = [&](const Setting& entry) {
        return read_tenant(entry, config, config.tenants[entry.key()]);
    };
    const Setting root = HOLDFAST_TRY(Setting::parse(yaml, file_name));
    HOLDFAST_TRY(root.read(
        {{"resilience", policy::unread}, {"tiers", each_named(tier)}, {"tenants", each_named(tenant)}}));
    return config;
}

}  // namespace holdfast
