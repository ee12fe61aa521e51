#pragma once

// How a tenant's adaptive limit moves. Pure: the store reports, and applies the answer if nobody was quicker.

#include "jobs/session.hpp"

namespace holdfast::detail {

/// None if the report changes nothing.
///
/// A storm is one decrease. It lasts until a job that started after the decrease completes, or until the hold
/// is over, however many jobs on however many workers are throttled meanwhile.
[[nodiscard]] std::optional<PaceWrite> review_pace(const PaceReport& report);

}  // namespace holdfast::detail
