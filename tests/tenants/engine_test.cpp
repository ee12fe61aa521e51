// Tenants under real workers, on a real clock.

#include "jobs/engine_test.hpp"

#include <holdfast/policy/breaker.hpp>

namespace holdfast::testing {
namespace {

class TenantEngine : public Engine {
protected:
    void add_for(const std::string& tenant, std::size_t count) const {
        std::ignore = queue.add_bulk(std::vector(count, JobSpec{.opts = {.tenant = tenant}})).value();
    }

    Tenants tenants{client};
};
HOLDFAST_ON_EVERY_BACKEND(TenantEngine);

TEST_P(TenantEngine, AStormHoldsOneTenantOnEveryWorkerAndHalvesItsRateOnce) {
    check(tenants.set("a", {.concurrency = 4, .rate = QueueRate{.max = 4000}}));
    add_for("a", 50);
    add_for("b", 200);
    std::atomic<bool> storm = true;
    std::atomic<int> throttled = 0;
    const auto handler = [&](Job& job) -> JobResult {
        if (job.options().tenant == "a" && storm) {
            // All of its slots are in use before the first reply comes.
            ++throttled;
            EXPECT_TRUE(eventually([&] { return throttled >= 4; }));
            return fail(Error::throttled("429", 1h));
        }
        return "1";
    };
    const Background one(queue, handler, {.concurrency = 4});
    const Background two(backend->open().queue("q"), handler, {.concurrency = 4});
    ASSERT_TRUE(eventually([&] {
        return count(JobState::completed) == 200 && count(JobState::delayed) == 4 &&
               tenants.status("a")->rate.max < 4000;
    }));
    EXPECT_EQ(throttled, 4);
    EXPECT_EQ(tenants.status("a")->rate.max, 2000U);

    storm = false;
    check(tenants.resume("a"));
    EXPECT_TRUE(eventually([&] { return count(JobState::completed) == 246; }));
}

TEST_P(TenantEngine, AJobThatIsThrottledWithoutEndMeetsTheCap) {
    const std::string id = add({.tenant = "a"});
    const auto handler = [](Job& /*job*/) -> JobResult { return fail(Error::throttled("429", 1ms)); };
    EXPECT_EQ(drain(handler, {.max_postponements = 3}).failed, 1U);
    EXPECT_EQ(job(id).error, "still throttled after being postponed 3 times: 429");
}

TEST_P(TenantEngine, ARefusedProducerCostsTheOthersNothing) {
    check(tenants.set("full", {.max_backlog = 5}));
    std::vector<std::future<int>> producers;
    for (const char* tenant : {"full", "full", "full", "free", "free", "free"}) {
        producers.push_back(std::async(std::launch::async, [this, tenant] {
            int added = 0;
            for (int number = 0; number < 20; ++number) {
                added += queue.add({.opts = {.tenant = tenant}}) ? 1 : 0;
            }
            return added;
        }));
    }
    EXPECT_EQ(producers[0].get() + producers[1].get() + producers[2].get(), 5);
    EXPECT_EQ(producers[3].get() + producers[4].get() + producers[5].get(), 60);
    EXPECT_EQ(count(JobState::waiting), 65U);
}

TEST_P(TenantEngine, AnOpenBreakerStopsClaimsUntilItsDependencyIsBack) {
    add_many(100);
    const auto circuit = policy::CircuitBreaker::create("api").value();
    circuit.set_state(policy::BreakerState::forced_open);
    std::atomic<int> runs = 0;
    const Background worker(queue, [&](Job& /*job*/) -> JobResult {
        ++runs;
        auto permit = circuit.acquire();
        if (!permit) {
            permit.error().retry_after = 20ms;
            return fail(permit.error());
        }
        return "1";
    });
    const SteadyTime began = std::chrono::steady_clock::now();
    ASSERT_TRUE(eventually([&] { return runs >= 5; }));
    EXPECT_GE(std::chrono::steady_clock::now() - began, 3 * 19ms);
    EXPECT_TRUE(queue.status()->probing);
    circuit.set_state(policy::BreakerState::closed);
    EXPECT_TRUE(eventually([&] { return count(JobState::completed) == 100; }));
    EXPECT_FALSE(queue.status()->probing);
}

}  // namespace
}  // namespace holdfast::testing
