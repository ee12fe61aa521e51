#pragma once

// Tenants and tiers as the program and the dashboard print them. A limit of zero is none.

#include <holdfast/jobs/tenants.hpp>

#include "jobs/json_line.hpp"

namespace holdfast::detail {

[[nodiscard]] JsonLine tenant_json(const TenantStatus& tenant);
[[nodiscard]] JsonLine tier_json(const Tier& tier);

/// Why none of its jobs starts: "paused", "cooling down" or "probing". Otherwise "throttled" while its
/// adaptive limit is below the ceiling, "pinned", or "ok".
[[nodiscard]] std::string_view tenant_state(const TenantStatus& tenant);

}  // namespace holdfast::detail
