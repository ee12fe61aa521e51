#include "dashboard/readings.hpp"
#include "dashboard/words.hpp"
#include "support/expect.hpp"

namespace holdfast::dashboard {
namespace {

using namespace std::chrono_literals;

TEST(DashboardReasons, IdsAndAmountsAreMaskedButCodesAndNamesStay) {
    EXPECT_EQ(reason_of("order 81 of u-7: no reply in 1.5s.\n"), "order # of #: no reply in #.");
    EXPECT_EQ(reason_of("lock 550e8400-e29b-41d4-a716-abcdefabcdef at 10.0.0.7:6379"), "lock # at #:#");
    EXPECT_EQ(reason_of("S3 said HTTP 503 for part 503"), "S3 said HTTP 503 for part #");
    EXPECT_EQ(reason_of("sh exited with status 65: sha256 differs"),
              "sh exited with status 65: sha256 differs");
}

TEST(DashboardReasons, ALongOneKeepsBothEndsAndWholeCharacters) {
    std::string trace = "Traceback";
    for (int line = 0; line < 500; ++line) {
        trace += "é";
    }
    const std::string reason = reason_of(trace + " KeyError");
    EXPECT_THAT(reason, ::testing::MatchesRegex("Traceback(é)+ … (é)+ KeyError"));
    EXPECT_LT(reason.size(), 410U);
    EXPECT_EQ(beginning("aé", 2), "a");
}

TEST(DashboardReadings, CountEachEndedJobOnceWhoeverEndedIt) {
    const Ended start{.kept = 10, .total_before = 100, .total = 104};
    EXPECT_EQ((Ended{20, 110, 110}.since(start)), 6U) << "four of the ten were counted the last time";
    EXPECT_EQ((Ended{0, 110, 110}.since(start)), 6U) << "removed";
    EXPECT_EQ((Ended{27, 110, 110}.since(start)), 13U) << "seven more, by BullMQ";
    EXPECT_EQ((Ended{2, 2, 2}.since(start)), 2U) << "destroyed";
}

TEST(DashboardTimeline, KeepsEachRangeBoundedAndLosesNeitherJobsNorPeaks) {
    Timeline timeline;
    const WallTime start{std::chrono::days{20'000}};
    for (int second = 0; second < 2 * 86'400; ++second) {
        timeline.add({.at = start + std::chrono::seconds{second},
                      .span = 1s,
                      .completed = 3,
                      .wait = second % 30 == 4 ? 9s : 1s,
                      .waiting = static_cast<std::uint64_t>(second)});
    }
    EXPECT_EQ(timeline.points(0).size(), 150U);
    EXPECT_EQ(timeline.points(2).size(), 144U);
    const Point last = timeline.points(1).back();
    EXPECT_EQ(last.span, 30s);
    EXPECT_EQ(last.completed, 90U);
    EXPECT_EQ(last.wait, 9s);
    EXPECT_EQ(last.waiting, 172'799U);

    timeline.add({.at = start, .span = 1s, .completed = 5});
    EXPECT_EQ(timeline.points(1).back().at, last.at) << "a clock that is set back must not disorder them";
    EXPECT_EQ(timeline.points(1).back().completed, 95U);
}

}  // namespace
}  // namespace holdfast::dashboard
