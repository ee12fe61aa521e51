#pragma once

// Questions for the cluster. Each blocks for up to its `timeout`.

#include "kafka/handle.hpp"

namespace holdfast::kafka {

/// Ask before polling for records. `not_found` if there is no such topic.
[[nodiscard]] Result<Offsets> partitions_of(const Handle& handle, const std::string& topic, Duration timeout);

/// The offset that each partition's next record will have.
[[nodiscard]] Result<Offsets> end_offsets(const Handle& handle, Offsets partitions, Duration timeout);

}  // namespace holdfast::kafka
