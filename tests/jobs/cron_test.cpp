#include "jobs/cron.hpp"

#include "jobs/turns.hpp"
#include "support/expect.hpp"

namespace holdfast::testing {
namespace {

using ::testing::ElementsAre;

/// The next turns after `from`, all in UTC.
std::vector<std::string> turns(const char* rule, const char* from, std::size_t count,
                               const char* zone = "UTC") {
    const auto cron = detail::Cron::parse(rule, zone).value();
    WallTime time;
    cctz::parse("%Y-%m-%d %H:%M:%E*S", from, cctz::utc_time_zone(), &time);
    std::vector<std::string> found;
    while (found.size() < count) {
        time = cron.next_after(time).value();
        found.push_back(cctz::format("%m-%d %H:%M:%S", time, cctz::utc_time_zone()));
    }
    return found;
}

TEST(Cron, ReadsRangesStepsListsAndNames) {
    EXPECT_THAT(turns("*/20 9-10 * * MON-fri", "2027-01-01 10:20:00", 3),
                ElementsAre("01-01 10:40:00", "01-04 09:00:00", "01-04 09:20:00"));
    EXPECT_THAT(turns("15/30  0 0\t1 feb,Dec ?", "2027-01-01 00:00:00", 3),
                ElementsAre("02-01 00:00:15", "02-01 00:00:45", "12-01 00:00:15"));
    EXPECT_THAT(turns("0 0 * * sat-sun", "2027-01-01 00:00:00", 3),
                ElementsAre("01-02 00:00:00", "01-03 00:00:00", "01-09 00:00:00"));
    EXPECT_THAT(turns("@weekly", "2027-01-02 23:59:59.999", 1), ElementsAre("01-03 00:00:00"));
}

TEST(Cron, TakesEitherDayFieldWhenBothAreGiven) {
    EXPECT_THAT(turns("0 0 13 * 5", "2027-01-02 00:00:00", 3),
                ElementsAre("01-08 00:00:00", "01-13 00:00:00", "01-15 00:00:00"));
}

TEST(Cron, KnowsLastAndCountedDays) {
    EXPECT_THAT(turns("0 0 L * *", "2028-02-01 00:00:00", 2),
                ElementsAre("02-29 00:00:00", "03-31 00:00:00"));
    EXPECT_THAT(turns("0 0 * * 5L,mon#2", "2027-01-01 00:00:00", 2),
                ElementsAre("01-11 00:00:00", "01-29 00:00:00"));
    EXPECT_EQ(detail::Cron::parse("0 0 30 2 *", "UTC")->next_after({}), std::nullopt);
}

// In 2027 Oslo skips 02:00–03:00 on 28 March (at 01:00 UTC), and has that hour twice on 31 October.
TEST(Cron, RunsAFixedTimeOnceWhenClocksChange) {
    EXPECT_THAT(turns("30 2 * * *", "2027-03-27 00:00:00", 3, "Europe/Oslo"),
                ElementsAre("03-27 01:30:00", "03-28 01:00:00", "03-29 00:30:00"));
    EXPECT_THAT(turns("30 2 * * *", "2027-03-28 00:59:59.5", 1, "Europe/Oslo"),
                ElementsAre("03-28 01:00:00"));
    EXPECT_THAT(turns("30 2 * * *", "2027-10-30 12:00:00", 2, "Europe/Oslo"),
                ElementsAre("10-31 00:30:00", "11-01 01:30:00"));
    EXPECT_THAT(turns("0 9 1 7 *", "2027-01-01 00:00:00", 2, "Europe/Oslo"),
                ElementsAre("07-01 07:00:00", "07-01 07:00:00"));
}

TEST(Cron, KeepsItsSpacingForEveryHourWhenClocksChange) {
    EXPECT_THAT(turns("30 * * * *", "2027-10-31 00:00:00", 3, "Europe/Oslo"),
                ElementsAre("10-31 00:30:00", "10-31 01:30:00", "10-31 02:30:00"));
    EXPECT_THAT(turns("30 * * * *", "2027-03-28 00:00:00", 2, "Europe/Oslo"),
                ElementsAre("03-28 00:30:00", "03-28 01:30:00"));
}

TEST(Cron, NamesWhatIsWrong) {
    for (const auto& [rule, why] : {std::pair{"* * * *", "five fields"},
                                    {"60 * * * *", "'60' is not a valid minute"},
                                    {"*/0 * * * *", "minute"},
                                    {"* 5-1 * * *", "hour"},
                                    {"* * 0 * *", "day of the month"},
                                    {"* * * anf *", "month"},
                                    {"* * * * 1#6", "week"},
                                    {"1,,2 * * * *", "minute"}}) {
        EXPECT_TRUE(is_invalid(detail::Cron::parse(rule, "UTC"), why)) << rule;
    }
    for (const char* zone : {"Mars/Olympus", "/etc/localtime", "../UTC", "localtime"}) {
        EXPECT_TRUE(is_invalid(detail::Cron::parse("@daily", zone), "time zone")) << zone;
    }
}

TEST(Turns, StayOnTheirGridAndWithinTheirDates) {
    const auto at = [](std::int64_t milliseconds) { return WallTime{Duration{milliseconds}}; };
    const ScheduleRule rule{.every = Duration{10}, .start = at(105), .end = at(140)};
    EXPECT_EQ(detail::next_turn(rule, {}, at(0)).value(), at(105));
    EXPECT_EQ(detail::next_turn(rule, {}, at(111)).value(), at(115));
    EXPECT_EQ(detail::next_turn(rule, at(115), at(50)).value(), at(125));
    EXPECT_EQ(detail::next_turn(rule, at(105), at(134)).value(), at(135));
    EXPECT_EQ(detail::next_turn(rule, at(135), at(135)).value(), std::nullopt);
}

}  // namespace
}  // namespace holdfast::testing
