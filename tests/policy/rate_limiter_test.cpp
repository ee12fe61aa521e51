#include "policy/fixture.hpp"
#include "policy/memory_counter.hpp"

namespace holdfast::testing {
namespace {

struct RateLimit : PolicyTest {
    std::shared_ptr<MemoryCounter> store = std::make_shared<MemoryCounter>();

    static int granted(const RateLimiter& limiter, int calls, std::string_view key = "") {
        int count = 0;
        for (int call = 0; call < calls; ++call) {
            count += limiter.acquire({.key = key}) ? 1 : 0;
        }
        return count;
    }

    RateLimiter shared(SharedLimitOptions::WhenDown when_down = SharedLimitOptions::WhenDown::refuse) {
        return make<RateLimiter>(
            RateLimitOptions{.limit = 30, .shared = {{.counter = store, .when_down = when_down}}});
    }
};

TEST_F(RateLimit, AllowsABurstAndThenTheRate) {
    const auto limiter = make<RateLimiter>(RateLimitOptions{.limit = 3, .burst = 5});
    EXPECT_EQ(granted(limiter, 9), 5);
    EXPECT_TRUE(fails_with(limiter.acquire(), ErrorCode::rate_limited));
    EXPECT_EQ(limiter.acquire().error().retry_after, 334ms);
    clock.advance(1001ms);
    EXPECT_EQ(granted(limiter, 9), 3);
    clock.advance(1h);
    EXPECT_TRUE(succeeds(limiter.acquire({.tokens = 4})));
    EXPECT_EQ(granted(limiter, 9), 1);
    EXPECT_TRUE(is_invalid(limiter.acquire({.tokens = 6}), "from 1 to 5"));
}

TEST_F(RateLimit, WaitsButNotPastTheDeadline) {
    const auto limiter = make<RateLimiter>(RateLimitOptions{.limit = 10, .burst = 1, .max_wait = 1s});
    const SteadyTime start = clock.steady();
    EXPECT_EQ(granted(limiter, 4), 4);
    EXPECT_FALSE(limiter.acquire({.deadline = Deadline::after(99ms, clock)}));
    EXPECT_EQ(clock.steady() - start, 300ms);
}

TEST_F(RateLimit, NeverExceedsItsBurstWhenThreadsDrawInBatches) {
    const auto limiter = make<RateLimiter>(RateLimitOptions{.limit = 1e6, .burst = 8000});
    EXPECT_EQ(granted(limiter, 1), 1);
    clock.advance(1s);
    std::atomic<int> total = 0;
    on_threads(4, [&](int) { total += granted(limiter, 2100); });
    total += granted(limiter, 100);
    EXPECT_THAT(total.load(), ::testing::AllOf(::testing::Le(8000), ::testing::Ge(7920)));
}

TEST_F(RateLimit, KeepsKeysApartAndForgetsOnlyIdleOnes) {
    const auto limiter = make<RateLimiter>(RateLimitOptions{.limit = 2, .period = 10s, .max_keys = 2});
    EXPECT_EQ(granted(limiter, 5, "noisy"), 2);
    EXPECT_EQ(granted(limiter, 1, "quiet"), 1);
    EXPECT_TRUE(fails_with(limiter.acquire({.key = "third"}), ErrorCode::overloaded, "too many keys"));
    clock.advance(5s);
    EXPECT_EQ(granted(limiter, 5, "noisy"), 1);
    EXPECT_EQ(limiter.keys(), 1);
    EXPECT_TRUE(is_invalid(limiter.acquire({.key = std::string(1025, 'k')}), "key"));
}

TEST_F(RateLimit, IsSharedThroughAStoreByTheStoresClock) {
    EXPECT_EQ(granted(shared(), 20) + granted(shared(), 20), 30);
    clock.advance(1h);
    EXPECT_EQ(granted(shared(), 20), 0);
    store->clock.advance(501ms);
    EXPECT_EQ(granted(shared(), 20), 15);
    store->clock.step(-24h);
    EXPECT_LE(shared().acquire().error().retry_after, 61s);
}

TEST_F(RateLimit, DoesWhatWasDeclaredWhileTheStoreIsDown) {
    store->down = true;
    EXPECT_EQ(granted(shared(SharedLimitOptions::WhenDown::allow), 50), 50);
    EXPECT_EQ(granted(shared(SharedLimitOptions::WhenDown::local_share), 50), 3);
    const auto strict = shared();
    EXPECT_EQ(granted(strict, 50), 0);
    EXPECT_EQ(store->asked, 3);
    store->down = false;
    clock.advance(1s);
    EXPECT_EQ(granted(strict, 50), 30);
}

TEST_F(RateLimit, CountsDrawnTokensAgainstAClaimOfTheWholeBurst) {
    const RateLimitOptions options{.limit = 1e6, .burst = 8000};
    EXPECT_TRUE(succeeds(make<RateLimiter>(options).acquire({.tokens = 8000})));

    const auto limiter = make<RateLimiter>(options);
    EXPECT_EQ(granted(limiter, 1), 1);
    clock.advance(1s);
    EXPECT_EQ(granted(limiter, 2), 2);
    EXPECT_TRUE(fails_with(limiter.acquire({.tokens = 8000}), ErrorCode::rate_limited));
    clock.advance(1ms);
    EXPECT_TRUE(succeeds(limiter.acquire({.tokens = 8000})));
    EXPECT_EQ(granted(limiter, 5), 0);
}

TEST_F(RateLimit, KeepsItsBurstWhenATokenCostsAFractionOfANanosecondMore) {
    const auto limiter = make<RateLimiter>(RateLimitOptions{.limit = 3e8, .burst = 8000});
    EXPECT_THAT(granted(limiter, 10'000), ::testing::AllOf(::testing::Le(8000), ::testing::Ge(7920)));
}

TEST_F(RateLimit, GivesAThreadItsTokenWhenOthersHaveDrawnBatches) {
    const auto limiter = make<RateLimiter>(RateLimitOptions{.limit = 1e6, .burst = 8000});
    EXPECT_LE(granted(limiter, 8100), 8000);
    clock.advance(1us);
    on_threads(1, [&](int) { EXPECT_EQ(granted(limiter, 2), 1); });
}

TEST_F(RateLimit, GivesItsWholeLocalShareAtAHighRate) {
    store->down = true;
    const auto limiter =
        make<RateLimiter>(RateLimitOptions{.limit = 1e7, .burst = 80'000, .shared = {{.counter = store}}});
    EXPECT_THAT(granted(limiter, 8100), ::testing::AllOf(::testing::Le(8000), ::testing::Ge(7920)));
}

}  // namespace
}  // namespace holdfast::testing
