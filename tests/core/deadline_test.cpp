#include <holdfast/core/deadline.hpp>

#include "support/expect.hpp"

namespace holdfast::testing {
namespace {

TEST(Deadline, OnlyShrinks) {
    const ManualClock clock;
    const Deadline outer = Deadline::after(Duration{100}, clock);
    EXPECT_EQ(outer.within(Deadline::after(Duration{500}, clock)).left(), Duration{100});
    EXPECT_EQ(outer.within(Deadline::after(Duration{30}, clock)).left(), Duration{30});
    EXPECT_EQ(Deadline().within(outer).left(), Duration{100});
    EXPECT_EQ(outer.reserving(Duration{40}).left(), Duration{60});
    EXPECT_EQ(outer.reserving(Duration{-40}).left(), Duration{100});
    EXPECT_FALSE(Deadline().reserving(Duration{40}).is_set());
}

TEST(Deadline, HasTimeLeftUntilItExpires) {
    ManualClock clock;
    const Deadline deadline = Deadline::after(Duration{1}, clock);
    clock.advance(std::chrono::microseconds{999});
    EXPECT_EQ(deadline.left(), Duration{1});
    clock.advance(std::chrono::microseconds{1});
    EXPECT_TRUE(deadline.expired());
    EXPECT_EQ(deadline.left(), Duration{});
    EXPECT_EQ(Deadline::after(Duration::max(), clock).left(), max_duration);
}

}  // namespace
}  // namespace holdfast::testing
