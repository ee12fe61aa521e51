#pragma once

#include "bench/support/report.hpp"

namespace holdfast::bench {

/// Calls that succeed, fail and are refused, from a thread and from coroutines, each beside cockatiel.
void compare_with_cockatiel(Report& report);

}  // namespace holdfast::bench
