// Cooldowns, adaptive limits and open breakers.

#include "tenants/conformance.hpp"

namespace holdfast::testing {
namespace {

constexpr auto cooldown = Holdup::Cause::cooldown;
constexpr auto breaker = Holdup::Cause::breaker;

TEST_P(TenantConformance, ACooldownHoldsItsTenantEverywhereFromTheSameCommitOn) {
    check(tenants.set_tier("default", {.adaptive = {.of = Adaptation::Of::nothing}}));
    const Claimer other(client, {"other"});
    add_for("a", 3);
    add_to(client.queue("other"), "a", 2);
    const Claim throttled = worker.claim_one();
    add_for("b", 2);
    const JobWrite write{.lease = throttled.lease,
                         .settlement = Postpone{.delay = 5min, .counted = true},
                         .holdup = Holdup{.cause = cooldown, .wait = 5min}};
    EXPECT_EQ(names_of(worker.exchange({.writes = {write}, .slots = 10}).claims), "bb");
    const ExchangeReply held = other.exchange({.slots = 10});
    EXPECT_THAT(held.claims, IsEmpty());
    EXPECT_EQ(held.next_due, 5min);
    EXPECT_EQ(status("a").cooldown, 5min);
    EXPECT_EQ(queue.status()->count(JobState::waiting), 2U);

    backend->advance(4min);
    // A worker that has lost its job holds nobody up.
    EXPECT_THAT(worker.exchange({.writes = {write}}).writes, ElementsAre(WriteStatus::lost));
    EXPECT_THAT(other.claim(10), IsEmpty());
    backend->advance(1min);
    EXPECT_EQ(names_of(other.claim(10)), "aa");
    EXPECT_EQ(claim_names(10), "aaa");
    EXPECT_EQ(job(throttled.lease.id).attempts_made, 0U);
}

TEST_P(TenantConformance, AStormHalvesTheLimitOnceOnAllWorkersAndItGrowsBack) {
    check(tenants.set_tier("default",
                           {.concurrency = 100,
                            .adaptive = {.of = Adaptation::Of::concurrency, .hold = 30min, .window = 5min}}));
    add_for("a", 600);
    const Claimer other(client);
    const auto ours = worker.claim(5);
    const auto theirs = other.claim(5);
    backend->advance(1min);
    for (std::size_t index = 0; index < ours.size(); ++index) {
        hold_up(ours[index], cooldown, 1min);
        settle(other, theirs[index], Postpone{.delay = 1min}, Holdup{.cause = cooldown, .wait = 1min});
    }
    EXPECT_EQ(status("a").concurrency, 50U);
    // Nothing has got through since, so this is still the same storm.
    backend->advance(1min);
    hold_up(worker.claim_one(), cooldown, 1min);
    EXPECT_EQ(status("a").concurrency, 50U);

    std::vector<std::size_t> claimed;
    for (int step = 0; step < 8; ++step) {
        backend->advance(5min);
        const auto claims = worker.claim(200);
        claimed.push_back(claims.size());
        for (const Claim& claim : claims) {
            complete(claim);
        }
    }
    EXPECT_THAT(claimed, ElementsAre(50, 50, 50, 50, 50, 50, 75, 100));
    EXPECT_EQ(status("a").concurrency, 100U);
}

TEST_P(TenantConformance, OfTwoWorkersThatDecideAtOnceOnlyOneIsHeard) {
    check(tenants.set("a", {.rate = QueueRate{.max = 400}}));
    add_for("a", 2);
    std::vector<PaceWrite> paces;
    for (const Claim& claim : worker.claim(2)) {
        const auto reply = worker.exchange(
            {.writes = {{.lease = claim.lease, .settlement = Postpone{}, .holdup = Holdup{.wait = 1min}}}});
        paces.push_back(review_pace(reply.reports.at(0)).value());
    }
    paces.at(1).pace.limit = 7;
    worker.exchange({.paces = paces});
    EXPECT_EQ(status("a").rate.max, 200U);
}

TEST_P(TenantConformance, AnOperatorOverridesThrottling) {
    add_for("a", 300);
    // With no ceiling, the limit starts from the rate that was seen.
    hold_up(worker.claim(120).back(), cooldown, 1h);
    EXPECT_EQ(status("a").rate.max, 60U);
    check(tenants.pin("a", 30));
    EXPECT_THAT(worker.claim(100), IsEmpty());
    check(tenants.resume("a"));
    EXPECT_EQ(status("a").rate.max, 30U);
    EXPECT_EQ(worker.claim(100).size(), 3U);

    check(tenants.pause("a"));
    check(tenants.pin("a", std::nullopt));
    check(tenants.set("a", {.weight = 2}));
    EXPECT_THAT(worker.claim(100), IsEmpty());
    check(tenants.resume("a"));
    EXPECT_EQ(worker.claim(100).size(), 100U);
}

TEST_P(TenantConformance, AnOpenBreakerHoldsATenantOrAQueueUntilAProbeCompletes) {
    for (const std::string tenant : {"", "a"}) {
        SCOPED_TRACE(tenant);
        const auto is_probing = [&] {
            return tenant.empty() ? queue.status()->probing : status(tenant).probing;
        };
        add_for(tenant, 10);
        const auto before = worker.claim(2);
        hold_up(before[0], breaker, 2min);
        // This one began before the breaker opened, and so proves nothing.
        complete(before[1]);
        EXPECT_TRUE(is_probing());
        EXPECT_EQ(worker.exchange({.slots = 10}).next_due, 2min);
        add_for("b", 1);
        EXPECT_EQ(claim_names(10), tenant.empty() ? "" : "b");

        const auto probe = [&] {
            auto claims = worker.claim(10);
            EXPECT_EQ(claims.size(), 1U);
            EXPECT_THAT(worker.claim(10), IsEmpty());
            return claims.at(0);
        };
        backend->advance(2min);
        settle(worker, probe(), Fail{.reason = "no verdict"});
        std::ignore = probe();
        // That probe is never heard of again.
        backend->advance(2min);
        complete(probe());
        EXPECT_FALSE(is_probing());
        EXPECT_GE(worker.claim(20).size(), 6U);
    }
}

TEST_P(TenantConformance, AProbeThatIsRefusedWaitsAgainAndResumingEndsTheHold) {
    add_for("", 5);
    hold_up(worker.claim_one(), breaker, 1min);
    backend->advance(1min);
    hold_up(worker.claim_one(), breaker, 3min);
    backend->advance(2min);
    EXPECT_THAT(worker.claim(5), IsEmpty());
    check(queue.resume());
    EXPECT_EQ(claim_names(5), "----");
}

}  // namespace
}  // namespace holdfast::testing
