#pragma once

#include <holdfast/postgres/pool.hpp>

namespace holdfast::postgres {

/// Takes a step of `clean_up` if the pool has had none lately, or the last one left more to do. It is skipped
/// when time is short, and its failure is only logged.
void clean_up_if_due(const Pool& pool, const Deadline& deadline);

}  // namespace holdfast::postgres
