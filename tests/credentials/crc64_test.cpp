#include <random>

#include <holdfast/objects/crc64.hpp>

#include "credentials/fixture.hpp"
#include "objects/crc64_kernels.hpp"
#include "support/seed.hpp"

namespace holdfast::testing {
namespace {

std::string noise(std::size_t size) {
    std::mt19937_64 random(test_seed(64));
    std::string bytes(size, '\0');
    for (char& byte : bytes) {
        byte = static_cast<char>(random());
    }
    return bytes;
}

TEST(Crc64, MatchesThePublishedValues) {
    EXPECT_EQ(crc64(""), 0);
    EXPECT_EQ(crc64("123456789"), 0xAE8B14860A799888);
    EXPECT_EQ(crc64(std::string(4096, '\0')), 0x6482D367EB22B64E);
    EXPECT_EQ(crc64(std::string(4096, '\xff')), 0xC0DDBA7302ECA3AC);
    EXPECT_EQ(crc64_to_s3(crc64("123456789")), "rosUhgp5mIg=");
    EXPECT_EQ(crc64_to_azure(crc64("123456789")), "iJh5CoYUi64=");
    EXPECT_EQ(crc64_to_azure(crc64("Hello Azure!")), "DtjZpL9/o8c=");
}

TEST(Crc64, ReadsOnlyWholeSums) {
    EXPECT_EQ(crc64_from_s3("rosUhgp5mIg="), 0xAE8B14860A799888);
    EXPECT_EQ(crc64_from_azure("iJh5CoYUi64="), 0xAE8B14860A799888);
    for (const char* text : {"", "rosUhg==", "rosUhgp5mIg", "rosUhgp5mIg=-3", "rosUhgp5mIgA", "!"}) {
        EXPECT_EQ(crc64_from_s3(text), std::nullopt) << text;
    }
}

TEST(Crc64, EveryKernelAgreesWithTheDefinitionAtEveryLengthAndAlignment) {
    const std::string bytes = noise(1200);
    for (const CrcKernel& kernel : crc_kernels()) {
        for (std::size_t start = 0; start < 33; ++start) {
            const std::uint64_t first = 0x0123456789abcdef * start;
            std::uint64_t expected = first;
            for (std::size_t size = 0; start + size < bytes.size(); ++size) {
                ASSERT_EQ(kernel.advance(first, std::string_view(bytes).substr(start, size)), expected)
                    << kernel.name << " at " << start << " for " << size;
                expected ^= static_cast<unsigned char>(bytes[start + size]);
                for (int bit = 0; bit < 8; ++bit) {
                    expected = (expected >> 1) ^ ((expected & 1) != 0 ? 0x9A6C9329AC4BC9B5 : 0);
                }
            }
        }
    }
}

TEST(Crc64, PiecesContinueAndCombineToTheWhole) {
    const std::string text = noise(1'000'003);
    const std::string_view bytes = text;
    const std::uint64_t whole = ~crc_kernels().front().advance(~std::uint64_t{}, bytes);
    for (const std::size_t cut : {0UL, 1UL, 255UL, 65'536UL, 999'999UL, bytes.size()}) {
        const std::uint64_t first = crc64(bytes.substr(0, cut));
        EXPECT_EQ(crc64(bytes.substr(cut), first), whole);
        EXPECT_EQ(crc64_combine(first, crc64(bytes.substr(cut)), bytes.size() - cut), whole);
    }
}

TEST(Crc64, CombinesPiecesOfTerabytes) {
    constexpr std::uint64_t size = (std::uint64_t{1} << 42) + 5;
    EXPECT_EQ(crc64_combine(crc64_combine(1, 2, size), 3, size),
              crc64_combine(1, crc64_combine(2, 3, size), 2 * size));
    EXPECT_NE(crc64_combine(1, 2, size), crc64_combine(1, 2, 5));
}

}  // namespace
}  // namespace holdfast::testing
