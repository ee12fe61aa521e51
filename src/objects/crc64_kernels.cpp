#include "objects/crc64_kernels.hpp"

#include <endian.h>

#include <array>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace holdfast::objects {
namespace {

/// `[n][b]`: what the byte `b` adds to the register once `n` more bytes have followed it.
constexpr auto crc_tables = [] {
    std::array<std::array<std::uint64_t, 256>, 8> tables{};
    for (std::size_t byte = 0; byte < 256; ++byte) {
        std::uint64_t value = byte;
        for (auto& table : tables) {
            for (int bit = 0; bit < 8; ++bit) {
                value = crc_times_x(value);
            }
            table[byte] = value;
        }
    }
    return tables;
}();

std::uint64_t advance_by_tables(std::uint64_t state, std::string_view bytes) {
    for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
        std::uint64_t word = 0;
        std::memcpy(&word, bytes.data(), sizeof word);
        word = le64toh(word) ^ state;
        state = 0;
        for (std::size_t place = 0; place < 8; ++place) {
            state ^= crc_tables[7 - place][(word >> (8 * place)) & 0xff];
        }
    }
    for (const char byte : bytes) {
        state = crc_tables[0][(state ^ static_cast<unsigned char>(byte)) & 0xff] ^ (state >> 8);
    }
    return state;
}

#ifdef __x86_64__

// Folding: a 16-byte block, multiplied by the right power of x, is added to a later block and then forgotten.
// The remainder stays the same. Eight lanes fold side by side, to hide the multiplier's latency.

constexpr std::size_t crc_lanes = 8;

/// What moves the two halves of a block `Bytes` further on. The product of two reflected numbers comes out
/// multiplied by x, so each exponent is one less.
template <std::size_t Bytes>
__m128i fold_factors() {
    constexpr std::uint64_t first = crc_power(crc_times_x(crc_one), (8 * Bytes) + 63);
    constexpr std::uint64_t second = crc_power(crc_times_x(crc_one), (8 * Bytes) - 1);
    return _mm_set_epi64x(static_cast<long long>(second), static_cast<long long>(first));
}

__m128i take_16(std::string_view& bytes) {
    const __m128i block = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes.data()));
    bytes.remove_prefix(sizeof block);
    return block;
}

[[gnu::target("avx2")]] __m256i take_32(std::string_view& bytes) {
    const __m256i blocks = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes.data()));
    bytes.remove_prefix(sizeof blocks);
    return blocks;
}

[[gnu::target("pclmul")]] __m128i fold_16(__m128i block, __m128i factors, __m128i onto) {
    return _mm_clmulepi64_si128(block, factors, 0x00) ^ _mm_clmulepi64_si128(block, factors, 0x11) ^ onto;
}

[[gnu::target("avx2,vpclmulqdq")]] __m256i fold_32(__m256i blocks, __m256i factors, __m256i onto) {
    return _mm256_clmulepi64_epi128(blocks, factors, 0x00) ^ _mm256_clmulepi64_epi128(blocks, factors, 0x11) ^
           onto;
}

/// The register after `block`, into which all before it has been folded, and then `rest`.
[[gnu::target("pclmul")]] std::uint64_t finish_folding(__m128i block, std::string_view rest) {
    while (rest.size() >= sizeof block) {
        block = fold_16(block, fold_factors<16>(), take_16(rest));
    }
    return advance_by_tables(advance_by_tables(0, {reinterpret_cast<const char*>(&block), sizeof block}),
                             rest);
}

// std::array would drop the vector types' attributes.
// NOLINTBEGIN(modernize-avoid-c-arrays)

[[gnu::target("pclmul")]] std::uint64_t advance_by_pclmul(std::uint64_t state, std::string_view bytes) {
    __m128i lanes[crc_lanes];
    if (bytes.size() < sizeof lanes) {
        return advance_by_tables(state, bytes);
    }
    for (__m128i& lane : lanes) {
        lane = take_16(bytes);
    }
    lanes[0] ^= _mm_set_epi64x(0, static_cast<long long>(state));
    while (bytes.size() >= sizeof lanes) {
#pragma GCC unroll 8
        for (__m128i& lane : lanes) {
            lane = fold_16(lane, fold_factors<sizeof lanes>(), take_16(bytes));
        }
    }
    __m128i block{};
    for (const __m128i& lane : lanes) {
        block = fold_16(block, fold_factors<16>(), lane);
    }
    return finish_folding(block, bytes);
}

/// 256 bits wide, which every processor with VPCLMUL has, and which already outruns memory.
[[gnu::target("avx2,pclmul,vpclmulqdq")]] std::uint64_t advance_by_vpclmul(std::uint64_t state,
                                                                           std::string_view bytes) {
    __m256i lanes[crc_lanes];
    if (bytes.size() < sizeof lanes) {
        return advance_by_pclmul(state, bytes);
    }
    for (__m256i& lane : lanes) {
        lane = take_32(bytes);
    }
    lanes[0] ^= _mm256_set_epi64x(0, 0, 0, static_cast<long long>(state));
    while (bytes.size() >= sizeof lanes) {
#pragma GCC unroll 8
        for (__m256i& lane : lanes) {
            lane = fold_32(lane, _mm256_broadcastsi128_si256(fold_factors<sizeof lanes>()), take_32(bytes));
        }
    }
    __m256i pair{};
    for (const __m256i& lane : lanes) {
        pair = fold_32(pair, _mm256_broadcastsi128_si256(fold_factors<32>()), lane);
    }
    return finish_folding(
        fold_16(_mm256_castsi256_si128(pair), fold_factors<16>(), _mm256_extracti128_si256(pair, 1)), bytes);
}

// NOLINTEND(modernize-avoid-c-arrays)

#endif

}  // namespace

std::vector<CrcKernel> crc_kernels() {
    std::vector<CrcKernel> kernels{{"portable", advance_by_tables}};
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("pclmul")) {
        kernels.push_back({"PCLMUL", advance_by_pclmul});
        if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("vpclmulqdq")) {
            kernels.push_back({"VPCLMUL", advance_by_vpclmul});
        }
    }
#endif
    return kernels;
}

}  // namespace holdfast::objects
