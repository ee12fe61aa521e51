#include <algorithm>

#include <fmt/core.h>

#include <holdfast/jobs/tenants.hpp>

#include "core/range.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/names.hpp"
#include "jobs/store.hpp"
#include "jobs/tenant_json.hpp"
#include "jobs/tenant_limits.hpp"

namespace holdfast {
namespace {

using Tiers = std::map<std::string, Tier>;

TenantStatus status_of(const detail::TenantRecord& record, const Tiers& tiers) {
    TenantSettings settings = detail::decode_settings(record.settings);
    const auto tier = tiers.find(settings.tier);
    const Tier limits = detail::with_settings(tier == tiers.end() ? Tier{} : tier->second, settings);
    const Tier in_force = detail::limits_in_force(limits, record.adapted, record.pinned);
    return {.name = record.name,
            .settings = std::move(settings),
            .limits = limits,
            .backlog = record.backlog,
            .active = record.active,
            .concurrency = in_force.concurrency,
            .rate = in_force.rate,
            .cooldown = record.cooldown,
            .probing = record.probing,
            .paused = record.paused,
            .pinned = record.pinned > 0 ? std::optional(record.pinned) : std::nullopt};
}

/// The names of the tenants for which `wanted(record, its tier's name)` holds.
template <class Wanted>
Result<std::vector<std::string>> find_tenants(detail::Store& store, Wanted wanted) {
    std::vector<std::string> names;
    for (std::string first;;) {
        const auto page = HOLDFAST_TRY(store.tenants(first, limits::jobs_per_commit));
        for (const detail::TenantRecord& record : page) {
            if (wanted(record, detail::decode_settings(record.settings).tier)) {
                names.push_back(record.name);
            }
        }
        if (page.size() < limits::jobs_per_commit) {
            return names;
        }
        first = detail::name_after(page.back().name);
    }
}

Result<> write_tier(detail::Store& store, const std::string& name, const std::optional<std::string>& text) {
    const std::string note = std::string(detail::tier_note_prefix) + name;
    for (int tries = 0; tries < 100; ++tries) {
        if (HOLDFAST_TRY(store.swap_note(note, HOLDFAST_TRY(store.note(note)), text))) {
            return {};
        }
    }
    return fail(Error::transient(fmt::format("tier '{}' keeps changing", printable(name))));
}

/// Has workers look again at the waiting tenants of the tiers in `changed`.
Result<> add_wake_ups(detail::Store& store, const Tiers& changed,
                      std::vector<detail::TenantChange>& changes) {
    const auto waits = [&](const detail::TenantRecord& record, const std::string& tier) {
        return record.backlog > 0 && changed.contains(tier);
    };
    for (std::string& name : HOLDFAST_TRY(find_tenants(store, waits))) {
        changes.push_back({.name = std::move(name)});
    }
    return {};
}

Result<> validate_config(const TenantConfig& config, const Tiers& stored) {
    const auto about = [](std::string_view kind, const std::string& name, const Result<>& valid) {
        return valid ? valid : fail(valid.error().within(fmt::format("{} '{}'", kind, printable(name))));
    };
    for (const auto& [name, tier] : config.tiers) {
        HOLDFAST_TRY(detail::validate_label("the tier's name", name));
        HOLDFAST_TRY(about("tier", name, tier.validate()));
    }
    for (const auto& [name, settings] : config.tenants) {
        HOLDFAST_TRY(detail::validate_label("the tenant", name));
        HOLDFAST_TRY(about("tenant", name, detail::validate_settings(settings)));
        if (!config.tiers.contains(settings.tier) && !stored.contains(settings.tier)) {
            return about(
                "tenant", name,
                fail(Error::not_found(fmt::format("there is no tier '{}'", printable(settings.tier)))));
        }
    }
    return {};
}

Result<> change_tenant(const Client& client, const detail::TenantChange& change) {
    HOLDFAST_TRY(detail::validate_label("the tenant", change.name));
    return client.store().change_tenants({&change, 1});
}

}  // namespace

Result<> Tenants::apply(const TenantConfig& config) const {
    detail::Store& store = client_.store();
    const Tiers stored = HOLDFAST_TRY(tiers());
    HOLDFAST_TRY(validate_config(config, stored));
    for (const auto& [name, tier] : config.tiers) {
        if (!stored.contains(name) || stored.at(name) != tier) {
            HOLDFAST_TRY(write_tier(store, name, detail::encode_tier(tier)));
        }
    }
    std::vector<detail::TenantChange> changes;
    changes.reserve(config.tenants.size());
    for (const auto& [name, settings] : config.tenants) {
        changes.push_back({.name = name, .settings = detail::encode_settings(settings)});
    }
    // For unchanged tiers too, so that a call that was interrupted can be repeated.
    HOLDFAST_TRY(config.tiers.empty() ? Result<>() : add_wake_ups(store, config.tiers, changes));
    for (std::size_t first = 0; first < changes.size(); first += limits::jobs_per_commit) {
        HOLDFAST_TRY(store.change_tenants(
            std::span(changes).subspan(first, std::min(changes.size() - first, limits::jobs_per_commit))));
    }
    return {};
}

Result<> Tenants::set_tier(const std::string& name, const Tier& tier) const {
    return apply({.tiers = {{name, tier}}});
}

Result<> Tenants::set(const std::string& tenant, const TenantSettings& settings) const {
    return apply({.tenants = {{tenant, settings}}});
}

Result<> Tenants::remove_tier(const std::string& name) const {
    if (name == default_tier) {
        return set_tier(name, {});
    }
    if (!HOLDFAST_TRY(tiers()).contains(name)) {
        return fail(Error::not_found(fmt::format("there is no tier '{}'", printable(name))));
    }
    const auto is_member = [&](const detail::TenantRecord& /*record*/, const std::string& tier) {
        return tier == name;
    };
    if (const auto members = HOLDFAST_TRY(find_tenants(client_.store(), is_member)); !members.empty()) {
        return fail(Error::conflict(fmt::format("tier '{}' still has tenants, such as '{}'", printable(name),
                                                printable(members.front()))));
    }
    return write_tier(client_.store(), name, std::nullopt);
}

Result<Tiers> Tenants::tiers() const {
    Tiers found{{std::string(default_tier), {}}};
    for (const detail::Note& note :
         HOLDFAST_TRY(client_.store().notes(std::string(detail::tier_note_prefix)))) {
        found[note.name.substr(detail::tier_note_prefix.size())] = detail::decode_tier(note.text);
    }
    return found;
}

Result<TenantStatus> Tenants::status(const std::string& tenant) const {
    HOLDFAST_TRY(detail::validate_label("the tenant", tenant));
    const auto found = HOLDFAST_TRY(client_.store().tenants(tenant, 1));
    const bool known = !found.empty() && found.front().name == tenant;
    return status_of(known ? found.front() : detail::TenantRecord{.name = tenant}, HOLDFAST_TRY(tiers()));
}

Result<std::vector<TenantStatus>> Tenants::list(const TenantQuery& query) const {
    HOLDFAST_TRY(validate_range("the size of a page", query.limit, 1, limits::jobs_per_commit));
    HOLDFAST_TRY(query.after.empty() ? Result<>() : detail::validate_label("the tenant", query.after));
    const Tiers known = HOLDFAST_TRY(tiers());
    std::vector<TenantStatus> page;
    for (const auto& record :
         HOLDFAST_TRY(client_.store().tenants(detail::name_after(query.after), query.limit))) {
        page.push_back(status_of(record, known));
    }
    return page;
}

Result<> Tenants::pause(const std::string& tenant) const {
    return change_tenant(client_, {.name = tenant, .paused = true});
}

Result<> Tenants::resume(const std::string& tenant) const {
    return change_tenant(client_, {.name = tenant, .paused = false});
}

Result<> Tenants::pin(const std::string& tenant, std::optional<std::uint32_t> limit) const {
    HOLDFAST_TRY(validate_range("the pinned limit", limit.value_or(1), 1, detail::highest_tenant_limit));
    return change_tenant(client_, {.name = tenant, .pinned = limit.value_or(0)});
}

}  // namespace holdfast
