#pragma once

#include <functional>

#include <holdfast/jobs/tenants.hpp>

#include "core/try.hpp"

namespace holdfast::ops {

/// Visits all tenants, a page at a time, in the order of their names. An error from `visit` ends it.
[[nodiscard]] inline Result<> for_each_tenant_page(
    const Tenants& tenants, const std::function<Result<>(const std::vector<TenantStatus>&)>& visit) {
    for (TenantQuery query{.limit = 1000};;) {
        const std::vector<TenantStatus> page = HOLDFAST_TRY(tenants.list(query));
        HOLDFAST_TRY(visit(page));
        if (page.size() < query.limit) {
            return {};
        }
        query.after = page.back().name;
    }
}

}  // namespace holdfast::ops
