// Every two policies together, under threads whose calls succeed, fail, throw and hang.

#include <random>

#include <holdfast/core/log.hpp>

#include "policy/fixture.hpp"
#include "support/seed.hpp"

namespace holdfast::testing {
namespace {

struct PolicyPairs : PolicyTest {
    static constexpr int policies = 9;

    static void switch_on(int policy, PipelineOptions& options) {
        const std::array<std::function<void()>, policies> switches{
            [&] { options.retry = {.backoff = {}}; },
            [&] { options.hedge = {.delay = 1ms}; },
            [&] { options.breaker = {.window_size = 4, .open_wait = 1ms, .probes = 2}; },
            [&] { options.rate_limit = {.limit = 5000, .burst = 2, .max_wait = 1ms}; },
            [&] { options.bulkhead = {.max_calls = 2, .max_wait = 1ms}; },
            [&] { options.adaptive = {.range = {.initial = 2, .max = 2}}; },
            [&] { options.shedding = {.thresholds = {3}}; },
            [&] { options.fallback = {.name = "cache"}; },
            [&] { options.deadline = 2ms; }};
        switches.at(static_cast<std::size_t>(policy))();
    }

    static Result<int> misbehave(const Attempt& attempt, std::uint64_t dice) {
        switch ((dice + attempt.number()) % 8) {
            case 0:
                return fail(Error::transient("down"));
            case 1:
                return fail(Error::rejected("declined"));
            case 2:
                throw std::runtime_error("oops");
            case 3:
                sleep_unless_stopped(2ms, attempt.stop_token());
                return fail(Error::cancelled("gave up"));
            default:
                return 1;
        }
    }

    double calls_ended() const {
        double sum = 0;
        for (const char* result : {"success", "success_after_retry", "transient", "refused", "rejected",
                                   "unknown_outcome", "cancelled"}) {
            sum += metric("holdfast_calls_total", {{"result", result}});
        }
        return sum;
    }

    void stress(const Pipeline& pipeline, std::uint64_t seed) {
        const int most = pipeline.bulkhead() || pipeline.adaptive_limit() ? 2 : 8;
        const double before = calls_ended();
        std::atomic<int> inside = 0;
        on_threads(4, [&](int thread) {
            std::mt19937_64 random(seed + static_cast<std::uint64_t>(thread));
            for (int call = 0; call < 25; ++call) {
                const auto work = [&, dice = random() / 2](const Attempt& attempt) {
                    EXPECT_LE(++inside, most);
                    const std::shared_ptr<void> leave(nullptr, [&](void*) { --inside; });
                    return misbehave(attempt, dice);
                };
                const auto answer =
                    pipeline.run_or({.idempotent = true}, work, [](const Error&) { return Result<int>(2); });
                EXPECT_TRUE(!answer || answer->value == (answer->degraded ? 2 : 1));
            }
        });
        EXPECT_EQ(calls_ended() - before, 100);
        EXPECT_EQ(metric("holdfast_bulkhead_in_use") + metric("holdfast_bulkhead_waiting") + inside, 0);
        EXPECT_TRUE(eventually([&] { return pipeline.run({}, succeed).has_value(); }));
    }
};

TEST_F(PolicyPairs, KeepTheirBoundsAndLeakNothing) {
    const auto seed = test_seed(11);
    set_log_level(LogLevel::error);
    for (int first = 0; first < policies; ++first) {
        for (int second = first + 1; second < policies; ++second) {
            SCOPED_TRACE(fmt::format("policies {} and {}", first, second));
            PipelineOptions options{.budget = {.reserve = 1000}};
            switch_on(first, options);
            switch_on(second, options);
            stress(make_live(options), seed);
        }
    }
    set_log_level(LogLevel::warning);
}

}  // namespace
}  // namespace holdfast::testing
