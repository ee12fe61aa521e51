#pragma once

#include <vector>

#include <holdfast/jobs/finding.hpp>
#include <holdfast/postgres/pool.hpp>

namespace holdfast::postgres {

/// Checks that the database keeps what it commits, and that its outbox is being relayed. It changes nothing.
[[nodiscard]] std::vector<Finding> diagnose(const Pool& pool);

}  // namespace holdfast::postgres
