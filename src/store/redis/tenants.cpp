#include "store/redis/tenants.hpp"

#include <algorithm>

namespace holdfast::detail::redis {
namespace {

constexpr std::size_t tenants_per_call = 200;

/// A call on the tenants of the prefix. Its key never exists, like a queue's guard.
class TenantCall : public ScriptCall {
public:
    TenantCall(const Keyspace& keyspace, std::string_view module, Effect its_effect)
        : ScriptCall(module, its_effect, keyspace.own_key("tenants:guard")) {
        request["prefix"] = keyspace.prefix();
        keyspace.set_test_time(*this);
    }
};

TenantRecord read_tenant(const Value& entry) {
    return {.name = std::string(entry[0].text()),
            .settings = std::string(entry[1].text()),
            .backlog = entry[2].count<std::uint64_t>(),
            .active = entry[3].count<std::uint64_t>(),
            .cooldown = Duration{entry[4].number()},
            .probing = entry[5].number() == 1,
            .paused = entry[6].number() == 1,
            .pinned = entry[7].count<std::uint32_t>(),
            .adapted = entry[8].count<std::uint32_t>()};
}

}  // namespace

std::vector<TenantRecord> read_tenants(Keyspace& keyspace, const std::string& first, std::size_t limit) {
    std::vector<TenantRecord> tenants;
    for (bool full = keyspace.has_tenants(); full && tenants.size() < limit;) {
        TenantCall call(keyspace, "read_tenants", Effect::reads);
        call.request["first"] = tenants.empty() ? first : name_after(tenants.back().name);
        call.request["limit"] = std::min(limit - tenants.size(), tenants_per_call);
        const Reply reply = keyspace.link.run(call);
        for (std::size_t index = 0; index < reply.size(); ++index) {
            tenants.push_back(read_tenant(reply[index]));
        }
        full = reply.size() == tenants_per_call;
    }
    return tenants;
}

void change_tenants(Keyspace& keyspace, std::span<const TenantChange> changes) {
    keyspace.require_tenants();
    for (std::size_t first = 0; first < changes.size(); first += tenants_per_call) {
        TenantCall call(keyspace, "change_tenants", Effect::changes);
        for (const TenantChange& change :
             changes.subspan(first, std::min(changes.size() - first, tenants_per_call))) {
            boost::json::object& out = new_entry(call.request, "changes");
            out["name"] = change.name;
            put_if(out, "settings", change.settings);
            put_if(out, "paused", change.paused);
            put_if(out, "pinned", change.pinned);
        }
        keyspace.link.run(call);
    }
}

PaceReport read_pace_report(const Value& report) {
    return {.tenant = std::string(report[0].text()),
            .tier = std::string(report[1].text()),
            .settings = std::string(report[2].text()),
            .pace = {.limit = report[3].count<std::uint32_t>(),
                     .review_at = report[4].optional_time(),
                     .memo = std::string(report[5].text())},
            .now = WallTime{Duration{report[6].number()}},
            .completed = report[7].optional_time(),
            .throttled = report[8].optional_time(),
            .active = report[9].count<std::uint32_t>(),
            .started = report[10].count<std::uint32_t>()};
}

}  // namespace holdfast::detail::redis
