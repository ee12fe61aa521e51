#include "jobs/tenant_status_json.hpp"

#include <holdfast/core/units.hpp>

#include "jobs/tenant_limits.hpp"

namespace holdfast::detail {

JsonLine tenant_json(const TenantStatus& tenant) {
    JsonLine line;
    line.text("name", tenant.name).text("tier", tenant.settings.tier).text("state", tenant_state(tenant));
    line.number("backlog", tenant.backlog).number("active", tenant.active);
    line.number("concurrency", tenant.concurrency).text("rate", format_rate(tenant.rate));
    line.number("cooldown_ms", static_cast<std::uint64_t>(tenant.cooldown.count()));
    line.flag("probing", tenant.probing)
        .flag("paused", tenant.paused)
        .flag("pinned", tenant.pinned.has_value());
    line.object("limits", tier_json(tenant.limits));
    return line;
}

JsonLine tier_json(const Tier& tier) {
    const Adaptation& rule = tier.adaptive;
    JsonLine adaptive;
    adaptive.text("of", adapted_names.at(static_cast<std::size_t>(rule.of))).number("floor", rule.floor);
    adaptive.real("decrease", rule.decrease).text("hold", format_duration(rule.hold));
    adaptive.number("increase", rule.increase).text("window", format_duration(rule.window));
    adaptive.flag("remember", rule.remember);
    JsonLine line;
    line.number("weight", tier.weight).number("concurrency", tier.concurrency);
    line.text("rate", format_rate(tier.rate))
        .number("burst", tier.burst)
        .number("max_backlog", tier.max_backlog);
    line.number("headroom", tier.headroom).number("urgent_priority", tier.urgent_priority);
    line.object("adaptive", adaptive);
    return line;
}

std::string_view tenant_state(const TenantStatus& tenant) {
    if (tenant.paused) {
        return "paused";
    }
    if (tenant.cooldown > Duration{}) {
        return "cooling down";
    }
    if (tenant.probing) {
        return "probing";
    }
    if (tenant.pinned) {
        return "pinned";
    }
    const bool at_ceiling =
        tenant.rate == tenant.limits.rate && tenant.concurrency == tenant.limits.concurrency;
    return at_ceiling ? "ok" : "throttled";
}

}  // namespace holdfast::detail
