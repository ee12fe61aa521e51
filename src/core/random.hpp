#pragma once

#include <cstdint>
#include <string>

namespace holdfast {

/// 64 bits from the operating system, fit for ids that must never repeat.
[[nodiscard]] std::uint64_t random_bits();

/// 128 such bits, as 32 hexadecimal digits.
[[nodiscard]] std::string random_id();

/// A quick number in [0, 1), for jitter.
[[nodiscard]] double random_fraction();

}  // namespace holdfast
