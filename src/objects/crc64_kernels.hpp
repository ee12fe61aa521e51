#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace holdfast::objects {

/// A way to advance the CRC's register, which is the sum inverted.
struct CrcKernel {
    std::string_view name;
    std::uint64_t (*advance)(std::uint64_t state, std::string_view bytes);
};

/// Those that this processor can run, slowest first.
[[nodiscard]] std::vector<CrcKernel> crc_kernels();

// Polynomials over GF(2), modulo the CRC's. They are reflected: the top bit is the constant term.

inline constexpr std::uint64_t crc_one = std::uint64_t{1} << 63;

[[nodiscard]] constexpr std::uint64_t crc_times_x(std::uint64_t value) {
    constexpr std::uint64_t polynomial = 0x9A6C9329AC4BC9B5;
    return (value >> 1) ^ ((value & 1) * polynomial);
}

[[nodiscard]] constexpr std::uint64_t crc_product(std::uint64_t left, std::uint64_t right) {
    std::uint64_t product = 0;
    for (; left != 0; left <<= 1, right = crc_times_x(right)) {
        product ^= (left >> 63) * right;
    }
    return product;
}

[[nodiscard]] constexpr std::uint64_t crc_power(std::uint64_t base, std::uint64_t exponent) {
    std::uint64_t power = crc_one;
    for (; exponent != 0; exponent >>= 1, base = crc_product(base, base)) {
        power = (exponent & 1) != 0 ? crc_product(power, base) : power;
    }
    return power;
}

}  // namespace holdfast::objects
