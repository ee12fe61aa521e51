#include "policy/fixture.hpp"
#include "policy/simulations.hpp"
#include "support/seed.hpp"

namespace holdfast::testing {
namespace {

struct Retries : PolicyTest {
    int attempts = 0;

    int attempts_for(const Error& error, const Call& call = {},
                     PipelineOptions options = {.retry = RetryOptions{}}) {
        attempts = 0;
        EXPECT_EQ(make(std::move(options)).run(call, failing(error, attempts)).error().kind, error.kind);
        return attempts;
    }
};

TEST_F(Retries, KeepTheBackoffAtAttempt100000WithinItsCap) {
    for (const double random : {0.0, 0.5, 0.999}) {
        const auto delay = retry_delay({.max_attempts = 1'000'000}, 100'000, {}, random);
        EXPECT_THAT(delay.value(), ::testing::AllOf(::testing::Gt(0s), ::testing::Le(5s)));
    }
}

TEST_F(Retries, AreOnlyForWhatIsSafe) {
    EXPECT_EQ(attempts_for(Error::transient("")), 3);
    EXPECT_EQ(attempts_for(Error::throttled("")), 3);
    EXPECT_EQ(attempts_for(Error::unknown_outcome("")), 1);
    EXPECT_EQ(attempts_for(Error::unknown_outcome(""), {.idempotent = true}), 3);
    for (const Error& error :
         {Error::permanent(""), Error::rejected(""), Error::refused(""), Error::cancelled("")}) {
        EXPECT_EQ(attempts_for(error, {.idempotent = true}), 1);
    }
}

TEST_F(Retries, HonourRetryAfterUnlessItIsTooLong) {
    const SteadyTime start = clock.steady();
    EXPECT_EQ(attempts_for(Error::throttled("", 2s)), 3);
    EXPECT_THAT(clock.steady() - start, ::testing::AllOf(::testing::Ge(4s), ::testing::Le(4400ms)));
    EXPECT_EQ(attempts_for(Error::throttled("", 6s)), 1);
}

TEST_F(Retries, DoNotSleepPastTheDeadline) {
    const SteadyTime start = clock.steady();
    EXPECT_EQ(attempts_for(Error::transient(""), {}, {.deadline = 2500ms, .retry = {{9, {.delay = 1s}}}}), 3);
    EXPECT_EQ(clock.steady() - start, 2s);
}

TEST_F(Retries, DrawOnABudgetThatSuccessesRefill) {
    const PipelineOptions options{.retry = RetryOptions{},
                                  .shared_budget = RetryBudget::create({0.5, 3}).value()};
    EXPECT_EQ(attempts_for(Error::transient(""), {}, options), 3);
    EXPECT_EQ(attempts_for(Error::transient(""), {}, options), 2);
    EXPECT_EQ(attempts_for(Error::transient(""), {}, options), 1);
    EXPECT_TRUE(make(options).run({}, succeed) && make(options).run({}, succeed));
    EXPECT_EQ(attempts_for(Error::transient(""), {}, options), 2);
    EXPECT_EQ(metric("holdfast_retries_total"), 4);
    EXPECT_EQ(metric("holdfast_retry_exhausted_total"), 4);
}

TEST_F(Retries, DoNotMultiplyEvenIfTheErrorIsRewritten) {
    const auto nested = [&](const PipelineOptions& inner) {
        attempts = 0;
        EXPECT_FALSE(make({.retry = RetryOptions{}}).run({}, [&](const Attempt&) {
            return make(inner)
                .run({}, failing(Error::transient("down"), attempts))
                .map_error([](const Error&) { return Error::transient("lookup failed"); });
        }));
        return attempts;
    };
    EXPECT_EQ(nested({.retry = RetryOptions{}}), 3);
    EXPECT_EQ(nested({}), 3);
}

TEST_F(Retries, NeverHideThatAnOutcomeIsUnknown) {
    EXPECT_EQ(attempts_for(Error::unknown_outcome(""), {.idempotent = true},
                           {.retry = RetryOptions{}, .breaker = {{.window_size = 1}}}),
              1);
    const auto result =
        make({.retry = RetryOptions{}}).run({.idempotent = true}, [](const Attempt& attempt) -> Result<> {
            return fail(attempt.number() == 1 ? Error::unknown_outcome("lost") : Error::transient("down"));
        });
    EXPECT_EQ(kind_of(result), "unknown_outcome");
}

TEST_F(Retries, StopDuringTheirBackoff) {
    const auto pipeline = make_live({.retry = {{.backoff = {.delay = 1h}}}});
    const std::jthread caller([&](const std::stop_token& stop) {
        EXPECT_EQ(kind_of(pipeline.run({.stop = stop}, failing(Error::transient(""), attempts))),
                  "cancelled");
    });
    ASSERT_TRUE(eventually([&] { return metric("holdfast_retries_total") == 1; }));
}

TEST_F(Retries, AddLittleLoadInAnOutageUnderThreeLayers) {
    const auto seed = test_seed(3);
    for (const double failure_rate : {1.0, 0.5, 0.1}) {
        EXPECT_THAT(load_in_outage(failure_rate, seed),
                    ::testing::AllOf(::testing::Gt(1.0), ::testing::Le(1.2)));
    }
}

}  // namespace
}  // namespace holdfast::testing
