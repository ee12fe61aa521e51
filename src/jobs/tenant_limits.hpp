#pragma once

// Which limits apply to a tenant, and how they are written.

#include <array>

#include <holdfast/jobs/tenants.hpp>

namespace holdfast::detail {

/// In the order of `Adaptation::Of`.
inline constexpr auto adapted_names = std::to_array<std::string_view>({"nothing", "rate", "concurrency"});

/// The highest that a tenant's concurrency or rate can be.
inline constexpr std::uint32_t highest_tenant_limit = 1'000'000'000;

/// `tier`, with the tenant's own limits in their place.
[[nodiscard]] Tier with_settings(Tier tier, const TenantSettings& settings);
[[nodiscard]] Result<> validate_settings(const TenantSettings& settings);

/// The tier's own value of the limit that it adapts.
[[nodiscard]] std::uint32_t ceiling_of(const Tier& limits);
/// `limits` with the adaptive one as throttling has left it, or as an operator has pinned it. Zero is
/// neither.
[[nodiscard]] Tier limits_in_force(Tier limits, std::uint32_t adapted, std::uint32_t pinned);

/// For a job over the quota of a tenant that has `cooldown` left.
[[nodiscard]] Error backlog_error(std::string_view tenant, Duration cooldown);

/// "100/1m", "5/s", or "0" for none.
[[nodiscard]] Result<QueueRate> parse_rate(std::string_view text);
[[nodiscard]] std::string format_rate(const QueueRate& rate);

}  // namespace holdfast::detail
