// Tenants' limits, and an operator's hand on them.

#include <fmt/core.h>

#include <holdfast/jobs/tenants.hpp>

#include "core/try.hpp"
#include "dashboard/call.hpp"
#include "jobs/tenant_status_json.hpp"

namespace holdfast::dashboard {

Answer get_tenants(const Call& call) {
    const Tenants tenants(call.client);
    const TenantQuery query{.after = call.given.find("after").value_or("")};
    const auto only = call.given.find("tenant");
    const auto page =
        only ? std::vector{HOLDFAST_TRY(tenants.status(*only))} : HOLDFAST_TRY(tenants.list(query));
    std::vector<std::string> listed;
    listed.reserve(page.size());
    for (const TenantStatus& tenant : page) {
        listed.push_back(detail::tenant_json(tenant).str());
    }
    return JsonLine()
        .list("tenants", listed)
        .text("next", page.size() == query.limit ? std::optional(page.back().name) : std::nullopt);
}

Answer pause_tenant(const Call& call) {
    const std::string tenant = HOLDFAST_TRY(call.given.text("tenant"));
    HOLDFAST_TRY(Tenants(call.client).pause(tenant));
    return call.record(fmt::format("paused tenant '{}'", tenant));
}

Answer resume_tenant(const Call& call) {
    const std::string tenant = HOLDFAST_TRY(call.given.text("tenant"));
    HOLDFAST_TRY(Tenants(call.client).resume(tenant));
    return call.record(fmt::format("resumed tenant '{}'", tenant));
}

Answer pin_tenant(const Call& call) {
    const std::string tenant = HOLDFAST_TRY(call.given.text("tenant"));
    const auto limit = HOLDFAST_TRY(call.given.number_or_off("limit", 1, UINT32_MAX));
    HOLDFAST_TRY(Tenants(call.client).pin(tenant, limit));
    return call.record(limit ? fmt::format("pinned the limit of tenant '{}' at {}", tenant, *limit)
                             : fmt::format("freed the limit of tenant '{}'", tenant));
}

}  // namespace holdfast::dashboard
