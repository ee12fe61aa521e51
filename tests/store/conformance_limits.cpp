#include <holdfast/policy/rate_limiter.hpp>

#include "store/conformance.hpp"

namespace holdfast::testing {
namespace {

TEST_P(Conformance, SharesATokenBucketAmongClients) {
    const auto first = client.shared_counter();
    const auto second = backend->open_on_manual_clock().shared_counter();
    const policy::TokenRequest<policy::SharedCounter::Time> token{.cost = 1min, .capacity = 2min};
    EXPECT_EQ(first->take("a", token, 5s).value(), 0min);
    EXPECT_EQ(second->take("a", token, 5s).value(), 0min);
    EXPECT_EQ(first->take("a", token, 5s).value(), 1min);
    EXPECT_EQ(first->take("b", token, 5s).value(), 0min);
    EXPECT_EQ(
        backend->open_on_manual_clock({.prefix = "other"}).shared_counter()->take("a", token, 5s).value(),
        0min);

    // A refusal took nothing; a caller that may wait reserves its token.
    EXPECT_EQ(second->take("a", {.cost = 1min, .capacity = 2min, .max_wait = 1min}, 5s).value(), 1min);
    backend->advance(1min);
    EXPECT_EQ(first->take("a", token, 5s).value(), 1min);
    backend->advance(1min);
    EXPECT_EQ(first->take("a", token, 5s).value(), 0min);
    backend->step_clock(-24h);
    EXPECT_EQ(first->take("a", token, 5s).value(), 2min);
}

TEST_P(Conformance, HoldsLimitersInSeveralClientsToOneRate) {
    const auto limiter = [this] {
        const policy::SharedLimitOptions shared{.counter = backend->open().shared_counter(), .timeout = 5s};
        return policy::RateLimiter::create("mail", {.limit = 3, .period = 1h, .shared = shared}).value();
    };
    const std::array limiters{limiter(), limiter()};
    EXPECT_TRUE(limiters[0].acquire() && limiters[1].acquire() && limiters[0].acquire());
    EXPECT_TRUE(fails_with(limiters[1].acquire(), ErrorCode::rate_limited));
}

}  // namespace
}  // namespace holdfast::testing
