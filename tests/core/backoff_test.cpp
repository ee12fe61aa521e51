#include <holdfast/core/backoff.hpp>

#include "support/expect.hpp"

namespace holdfast::testing {
namespace {

using namespace std::chrono_literals;

TEST(Backoff, DoublesUpToItsCap) {
    const Backoff backoff{.kind = Backoff::Kind::exponential, .delay = 1s, .cap = 10s};
    EXPECT_EQ(backoff.after(1, 0.5), 1s);
    EXPECT_EQ(backoff.after(4, 0.5), 8s);
    EXPECT_EQ(backoff.after(5, 0.5), 10s);
    EXPECT_EQ(backoff.after(100'000, 0.5), 10s);
}

TEST(Backoff, NeverCapsTheFirstDelay) {
    EXPECT_EQ((Backoff{.delay = 48h}.after(3, 0)), 48h);
    EXPECT_EQ((Backoff{.kind = Backoff::Kind::exponential, .delay = 48h}.after(3, 0)), 48h);
}

TEST(Backoff, JitterShortensByAtMostItsShare) {
    const Backoff backoff{.delay = 1s, .jitter = 0.25};
    EXPECT_EQ(backoff.after(1, 0), 1s);
    EXPECT_EQ(backoff.after(1, 0.999999), 750ms);
}

TEST(Backoff, IsReadFromText) {
    EXPECT_EQ(parse_backoff("5s").value(), Backoff{.delay = 5s});
    EXPECT_EQ(parse_backoff("exponential:1s,cap=5m, jitter=0.5").value(),
              (Backoff{.kind = Backoff::Kind::exponential, .delay = 1s, .jitter = 0.5, .cap = 5min}));
    EXPECT_TRUE(is_invalid(parse_backoff("linear:5s"), "is not a backoff"));
    EXPECT_TRUE(is_invalid(parse_backoff("5s,jitter=2"), "from 0 to 1"));
    EXPECT_TRUE(is_invalid(parse_backoff("5s,jitter=nan"), "from 0 to 1"));
}

TEST(RetryCycle, GivesAttemptsAndAFixedDelay) {
    const RetryCycle cycle = parse_retry_cycle("R3/PT5M").value();
    EXPECT_EQ(cycle.attempts, 3U);
    EXPECT_EQ(cycle.backoff, Backoff{.delay = 5min});
    for (const char* text : {"R/PT5M", "R0/PT5M", "3/PT5M", "R3", "R3/PT5M/PT1M"}) {
        EXPECT_TRUE(is_invalid(parse_retry_cycle(text), "is not a retry cycle")) << text;
    }
}

}  // namespace
}  // namespace holdfast::testing
