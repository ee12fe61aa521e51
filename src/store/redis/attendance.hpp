#pragma once

// To attend a name is to subscribe to its channel, which ends with the connection. These throw BadResult.

#include "store/redis/keyspace.hpp"

namespace holdfast::detail::redis {

/// It must not outlive `keyspace`.
[[nodiscard]] Attendance attend(Keyspace& keyspace, const std::string& name);
[[nodiscard]] bool attended(Keyspace& keyspace, const std::string& name);

}  // namespace holdfast::detail::redis
