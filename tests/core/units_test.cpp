#include <random>

#include <holdfast/core/units.hpp>

#include "support/expect.hpp"
#include "support/seed.hpp"

namespace holdfast::testing {
namespace {

using namespace std::chrono_literals;

TEST(Durations, ReadEveryUnit) {
    EXPECT_EQ(parse_duration("250ms").value(), 250ms);
    EXPECT_EQ(parse_duration("1h30m").value(), 90min);
    EXPECT_EQ(parse_duration(" 1h 30m ").value(), 90min);
    EXPECT_EQ(parse_duration("1.5s").value(), 1500ms);
    EXPECT_EQ(parse_duration("7d").value(), 168h);
    EXPECT_EQ(parse_duration("0").value(), 0ms);
    EXPECT_EQ(parse_duration("0.0001s").value(), 1ms);
}

TEST(Durations, RefuseWhatIsAmbiguousOrTooLong) {
    for (const char* text : {"", "30", "s", "-5s", "5x", "1m1h", "1s1s", "1e3s", "1..2s", "1,5s", "1h30"}) {
        EXPECT_TRUE(is_invalid(parse_duration(text), "is not a duration")) << text;
    }
    EXPECT_TRUE(is_invalid(parse_duration("99999999999999999999d"), "ten years"));
    EXPECT_TRUE(is_invalid(validate_duration("the delay", -1ms), "the delay must be"));
}

TEST(Durations, ReadBackWhatIsWritten) {
    std::mt19937_64 random(test_seed(1));
    for (int round = 0; round < 1000; ++round) {
        const Duration duration{static_cast<std::int64_t>(random() >> (26 + random() % 38))};
        EXPECT_EQ(parse_duration(format_duration(duration)).value(), duration);
    }
    EXPECT_EQ(format_duration(90min), "1h30m");
}

TEST(Durations, ReadIso8601) {
    EXPECT_EQ(parse_iso_duration("PT5M").value(), 5min);
    EXPECT_EQ(parse_iso_duration("P1DT12H0.5S").value(), 36h + 500ms);
    EXPECT_EQ(parse_iso_duration("P2W").value(), 336h);
    for (const char* text : {"", "P", "PT", "P5M", "P1Y", "5M", "PT5", "P1DT"}) {
        EXPECT_TRUE(is_invalid(parse_iso_duration(text), "is not a duration")) << text;
    }
}

TEST(Sizes, ReadAndWriteBinaryAndDecimalUnits) {
    EXPECT_EQ(parse_size("512").value(), 512U);
    EXPECT_EQ(parse_size("8MiB").value(), 8U << 20);
    EXPECT_EQ(parse_size("1.5 GB").value(), 1'500'000'000U);
    for (const char* text : {"", "MiB", "-1", "8M", "1GiB5", "1 000", "99999999TiB"}) {
        EXPECT_TRUE(is_invalid(parse_size(text), "is not a size")) << text;
    }
    EXPECT_EQ(format_size(16U << 20), "16MiB");
    EXPECT_EQ(format_size(1536), "1.5KiB");
    EXPECT_EQ(format_size(0), "0B");
}

}  // namespace
}  // namespace holdfast::testing
