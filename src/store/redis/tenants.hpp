#pragma once

// The calls of Store that concern tenants. They throw BadResult.

#include "store/redis/keyspace.hpp"

namespace holdfast::detail::redis {

[[nodiscard]] std::vector<TenantRecord> read_tenants(Keyspace& keyspace, const std::string& first,
                                                     std::size_t limit);
void change_tenants(Keyspace& keyspace, std::span<const TenantChange> changes);

/// See holdups.lua for the format.
[[nodiscard]] PaceReport read_pace_report(const Value& report);

}  // namespace holdfast::detail::redis
