#pragma once

#include <vector>

#include <holdfast/core/metrics.hpp>

namespace holdfast::ops {

/// The `process_…` metrics that Prometheus' own clients export, until the result is destroyed.
[[nodiscard]] std::vector<Metrics::Watch> watch_process();

}  // namespace holdfast::ops
