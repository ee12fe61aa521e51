#pragma once

#include <vector>

#include <holdfast/jobs/client.hpp>

namespace holdfast::ops {

/// The production checklist's questions about how a store is used: its queues, processes and controls.
[[nodiscard]] Result<std::vector<Finding>> examine_use(const Client& client);

}  // namespace holdfast::ops
