#pragma once

// Tiers and tenants' settings as every store keeps them: flat JSON, in which a setting has the name of the
// tier's limit that it replaces. The Lua program reads these too.

#include <holdfast/jobs/tenants.hpp>

namespace holdfast::detail {

[[nodiscard]] std::string encode_tier(const Tier& tier);
/// Empty for the default.
[[nodiscard]] std::string encode_settings(const TenantSettings& settings);

/// A text that is missing, unreadable or out of range reads as the default.
[[nodiscard]] Tier decode_tier(std::string_view json);
[[nodiscard]] TenantSettings decode_settings(std::string_view json);

}  // namespace holdfast::detail
