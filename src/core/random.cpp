#include "core/random.hpp"

#include <random>

#include <fmt/core.h>

namespace holdfast {

std::uint64_t random_bits() {
    static thread_local std::random_device device("getentropy");
    return std::uniform_int_distribution<std::uint64_t>()(device);
}

std::string random_id() {
    return fmt::format("{:016x}{:016x}", random_bits(), random_bits());
}

double random_fraction() {
    static thread_local std::minstd_rand generator(random_bits());
    // The standard distribution takes a logarithm each time, to fill bits that jitter does not need.
    return static_cast<double>(generator() - std::minstd_rand::min()) / std::minstd_rand::max();
}

}  // namespace holdfast
