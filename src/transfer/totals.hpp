#pragma once

#include "transfer/registry.hpp"

namespace holdfast::transfer {

[[nodiscard]] Result<Totals> read_totals(const Queues& queues);

}  // namespace holdfast::transfer
