#pragma once

#include "store/redis/keyspace.hpp"

namespace holdfast::detail::redis {

/// Checks each primary's settings against what the guarantees need.
[[nodiscard]] std::vector<Finding> diagnose(Keyspace& keyspace);

}  // namespace holdfast::detail::redis
