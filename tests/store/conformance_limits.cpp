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

}  // namespace
}  // namespace holdfast::testing
