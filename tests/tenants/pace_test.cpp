#include "jobs/pace.hpp"

#include "jobs/tenant_json.hpp"
#include "support/expect.hpp"

namespace holdfast::testing {
namespace {

using namespace std::chrono_literals;

/// A tenant that uses all of its rate, with one job ending each second.
class PacedTenant {
public:
    explicit PacedTenant(const Tier& tier) : report_{.tier = detail::encode_tier(tier)} {}

    std::uint32_t run(std::chrono::seconds time) {
        for (; time > 0s; time -= 1s) {
            end_job(false);
        }
        return report_.pace.limit;
    }
    std::uint32_t throttle() {
        end_job(true);
        return report_.pace.limit;
    }

    std::optional<std::uint32_t> use;

private:
    void end_job(bool throttled) {
        now_ += 1s;
        report_.now = now_;
        report_.started = use.value_or(report_.pace.limit);
        report_.completed = throttled ? std::nullopt : std::optional(now_ - 10ms);
        report_.throttled = throttled ? std::optional(now_ - 10ms) : std::nullopt;
        const bool reported = throttled || report_.pace.review_at.value_or(WallTime::max()) <= now_;
        if (const auto write = reported ? detail::review_pace(report_) : std::nullopt) {
            report_.pace = write->pace;
        }
    }

    detail::PaceReport report_;
    WallTime now_{1'800'000'000s};
};

TEST(TenantPace, HalvesHoldsForThirtySecondsAndAddsTwentyFiveUpToTheCeiling) {
    PacedTenant tenant({.rate = {.max = 120}});
    EXPECT_EQ(tenant.throttle(), 60U);
    EXPECT_EQ(tenant.run(29s), 60U);
    EXPECT_EQ(tenant.run(1s), 85U);
    EXPECT_EQ(tenant.run(9s), 85U);
    EXPECT_EQ(tenant.run(1s), 110U);
    EXPECT_EQ(tenant.run(10s), 0U) << "at the ceiling, no limit of its own is left";
}

TEST(TenantPace, StormsGoDownToTheFloorAndAnUnusedLimitStays) {
    PacedTenant tenant({.rate = {.max = 100}, .adaptive = {.floor = 20}});
    for (const std::uint32_t limit : {50U, 25U, 20U, 20U}) {
        EXPECT_EQ(tenant.throttle(), limit);
        EXPECT_EQ(tenant.throttle(), limit);
        tenant.run(1s);
    }
    tenant.use = 3;
    EXPECT_EQ(tenant.run(5min), 20U);
}

TEST(TenantPace, AStormInWhichNothingCompletesEndsWithTheHold) {
    PacedTenant tenant({.rate = {.max = 100}});
    for (int second = 0; second < 30; ++second) {
        ASSERT_EQ(tenant.throttle(), 50U);
    }
    EXPECT_EQ(tenant.throttle(), 25U);
}

TEST(TenantPace, RememberingReturnsToJustBelowTheStormAndPassesItSlowly) {
    PacedTenant tenant({.rate = {.max = 2000}, .adaptive = {.remember = true}});
    tenant.throttle();
    const std::uint32_t stormy = tenant.run(2min);
    ASSERT_EQ(tenant.throttle(), stormy / 2);
    EXPECT_NEAR(tenant.run(30s), 0.92 * stormy, 0.01 * stormy);
    EXPECT_LT(tenant.run(2min), stormy);
    EXPECT_EQ(tenant.run(10min), 0U);
}

TEST(TenantPace, RememberingTakesNoOutageForAQuota) {
    PacedTenant tenant({.rate = {.max = 500}, .adaptive = {.remember = true}});
    for (int second = 0; second < 600; ++second) {
        tenant.throttle();
    }
    ASSERT_EQ(tenant.throttle(), 1U);
    EXPECT_GT(tenant.run(1min), 400U);
}

}  // namespace
}  // namespace holdfast::testing
