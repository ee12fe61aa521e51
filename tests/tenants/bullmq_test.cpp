// Tenants in a queue that real BullMQ also adds to, works on and cleans.

#include <holdfast/holdfast.hpp>

#include "store/conformance.hpp"
#include "support/eventually.hpp"
#include "support/node_peer.hpp"
#include "support/redis_server.hpp"

namespace holdfast::testing {
namespace {

class TenantsBesideBullMq : public ::testing::TestWithParam<std::string> {
protected:
    std::string node(const std::string& script) const {
        return NodePeer(GetParam(), redis.port(), script).result();
    }
    void add_for(const std::string& tenant, std::size_t count, Duration delay = {}) const {
        std::ignore = queue
                          .add_bulk(std::vector(
                              count, JobSpec{.name = tenant, .opts = {.tenant = tenant, .delay = delay}}))
                          .value();
    }
    /// Lets a worker do its upkeep until the tenant's counts are these.
    bool heals(const std::string& tenant, std::uint64_t backlog, std::uint64_t active) const {
        return eventually([&] {
            worker.exchange({.reclaim = Exchange::Reclaim::dead});
            const TenantStatus status = tenants.status(tenant).value();
            return status.backlog == backlog && status.active == active;
        });
    }
    std::size_t listed(JobState state, const std::string& tenant) const {
        return queue.list({.state = state, .limit = 1000, .tenant = tenant}).value().size();
    }

    RedisServer redis;
    Client client = Client::open(redis.url()).value();
    Queue queue = client.queue("q");
    Tenants tenants{client};
    Claimer worker{client};
};

INSTANTIATE_TEST_SUITE_P(, TenantsBesideBullMq, ::testing::Values("bullmq5", "bullmq"),
                         [](const auto& instance) { return instance.param == "bullmq" ? "6" : "5"; });

TEST_P(TenantsBesideBullMq, HeldJobsStayVisibleAndItsOwnJobsGetTheirTurns) {
    check(tenants.pause("held"));
    add_for("held", 3);
    EXPECT_THAT(worker.claim(5), IsEmpty());
    EXPECT_EQ(node(R"(
        const removed = await queue.removeOrphanedJobs();
        const seen = [removed, await queue.count(), await queue.getJobState('1'), (await queue.getPrioritized()).length];
        await queue.addBulk(Array.from({ length: 1200 }, () => ({ name: 'a', data: {}, opts: { tenant: 'a' } })));
        await queue.add('held', {}, { tenant: 'held' });
        await queue.add('b', {}, { tenant: 'b', priority: 3 });
        await queue.add('-', {}, { tenant: 7 });
        return seen;
    )"),
              R"([0,3,"prioritized",3])");
    std::multiset<std::string> names;
    for (int calls = 0; calls < 20 && names.size() < 6; ++calls) {
        for (const Claim& claim : worker.claim(6 - names.size())) {
            names.insert(claim.name);
        }
    }
    EXPECT_THAT(names, ElementsAre("-", "a", "a", "a", "a", "b"));
    check(tenants.resume("held"));
    EXPECT_EQ(listed(JobState::waiting, "held"), 4U);
    EXPECT_EQ(tenants.status("a")->backlog, 1196U);
    EXPECT_EQ(queue.status()->count(JobState::waiting), 1200U);
}

TEST_P(TenantsBesideBullMq, WhatItDoesBehindOurBackHeals) {
    check(tenants.set("a", {.concurrency = 1, .max_backlog = 8}));
    add_for("a", 7);
    add_for("a", 1, 1h);
    ASSERT_EQ(worker.claim(5).size(), 1U);
    // Our worker dies with job 1. BullMQ recovers and runs it, and all that is left but one.
    redis.call({"DEL", "bull:q:1:lock"});
    node(R"(
        await (await queue.getJob('2')).remove();
        await (await queue.getJob('3')).changePriority({ priority: 9 });
        await (await queue.getJob('8')).promote();
        const worker = work(async () => 1, { stalledInterval: 50 });
        await until(async () => await queue.getCompletedCount() === 7);
        await worker.close();
    )");
    EXPECT_EQ(listed(JobState::waiting, "a"), 0U);
    // No worker has looked yet, but a quota does before it refuses.
    add_for("a", 8);
    EXPECT_TRUE(heals("a", 8, 0));
    EXPECT_EQ(listed(JobState::completed, "a"), 7U);
    ASSERT_EQ(worker.claim(5).size(), 1U);

    // The ids start again, and must not be taken for the old jobs'.
    node("await queue.obliterate({ force: true });");
    redis.call({"DEL", "bull:q:9:lock"});
    check(tenants.pause("b"));
    add_for("b", 16);
    EXPECT_TRUE(heals("a", 0, 0));
    add_for("a", 1);
    EXPECT_THAT(worker.claim_ids(5), ElementsAre("17"));
    EXPECT_EQ(listed(JobState::completed, "a"), 0U);
}

TEST_P(TenantsBesideBullMq, RemovingALimitedTenantsNextJobDoesNotStrandTheRest) {
    check(tenants.apply(
        {.tenants = {{"a", {.concurrency = 1}}, {"b", {.rate = QueueRate{.max = 1, .window = 1h}}}}}));
    add_for("a", 3);
    add_for("b", 3);
    // Its `clean` looks at no score below zero.
    EXPECT_EQ(node(R"(
        await queue.remove('1');
        await queue.remove('4');
        return queue.clean(0, 0, 'prioritized');
    )"),
              "[]");
    EXPECT_THAT(worker.claim_ids(10), ElementsAre("2", "5"));
    node("await queue.drain();");
    EXPECT_EQ(queue.status()->count(JobState::waiting), 0U);
}

TEST_P(TenantsBesideBullMq, ATenantThatIsForgottenAsItsNextJobsAreMetKeepsItsRecord) {
    check(tenants.set_tier("default", {.concurrency = 1}));
    // A record with nothing to keep it.
    check(tenants.resume("a"));
    node("for (const name of ['x', 'y']) await queue.add(name, {}, { tenant: 'a' });");
    redis.call({"HSET", "bull:q:meta", "hf:tenants", "1"});
    const auto claims = worker.exchange({.reclaim = Exchange::Reclaim::dead, .slots = 10}).claims;
    ASSERT_EQ(claims.size(), 1U);
    EXPECT_EQ(tenants.status("a")->active, 1U);
    EXPECT_EQ(worker.write(claims[0], Complete{.result = "1"}), WriteStatus::applied);
    EXPECT_THAT(worker.claim_ids(10), ElementsAre("2"));
}

TEST(TenantsOnRedis, AClaimPassesOverJobsThatAreGoneAndCostsNothingForAHeldBacklog) {
    const RedisServer redis;
    const Client client = Client::open(redis.url()).value();
    const Queue queue = client.queue("q");
    const Claimer worker(client);
    std::ignore = queue.add_bulk(std::vector(3, JobSpec{.opts = {.tenant = "a"}})).value();
    redis.call({"ZREM", "bull:q:prioritized", "1"});
    redis.call({"DEL", "bull:q:1", "bull:q:2"});
    EXPECT_THAT(worker.claim_ids(1), ElementsAre("3"));

    const auto commands_for_a_claim = [&] {
        std::ignore = queue.add({.opts = {.tenant = "a"}}).value();
        const auto before = std::stoi(redis.info("total_commands_processed"));
        EXPECT_EQ(worker.claim(10).size(), 1U);
        return std::stoi(redis.info("total_commands_processed")) - before;
    };
    const auto hold = [&](int first, int count) {
        for (int number = first; number < first + count; ++number) {
            check(Tenants(client).pause(std::to_string(number)));
            std::ignore =
                queue.add_bulk(std::vector(20, JobSpec{.opts = {.tenant = std::to_string(number)}})).value();
        }
        EXPECT_THAT(worker.claim(10), IsEmpty());
    };
    hold(0, 1);
    const int beside_one = commands_for_a_claim();
    hold(1, 200);
    EXPECT_NEAR(commands_for_a_claim(), beside_one, 2);

    // An idle worker does not keep waking itself for jobs that are held.
    redis.call({"DEL", "bull:q:marker"});
    worker.exchange({.reclaim = Exchange::Reclaim::dead, .slots = 10});
    EXPECT_EQ(redis.call({"EXISTS", "bull:q:marker"}).number(), 0);

    check(queue.destroy());
    EXPECT_EQ(redis.call({"KEYS", "bull:q:meta:holdfast:[^r]*"}).size(), 0U);
    EXPECT_EQ(redis.call({"EXISTS", "bull::holdfast:tenants:running"}).number(), 0);
}

}  // namespace
}  // namespace holdfast::testing
