#include "jobs/settle.hpp"

#include "support/expect.hpp"

namespace holdfast::testing {
namespace {

using namespace std::chrono_literals;

class Settling : public ::testing::Test {
protected:
    template <class Expected>
    Expected expect(const Error& error, std::uint32_t number = 1, StopReason stop = StopReason::none) const {
        return std::get<Expected>(detail::settle_failure(
            {.job = job, .worker = worker, .number = number, .postponements = postponements, .stop = stop},
            error, 0));
    }

    JobOptions job{
        .attempts = 3, .backoff = {.kind = Backoff::Kind::exponential, .delay = 1s}, .timeout = 5s};
    WorkerOptions worker{.max_postponements = 4};
    std::uint32_t postponements = 0;
};

TEST_F(Settling, RetriesATransientErrorUntilTheLastAttempt) {
    EXPECT_EQ(expect<detail::Retry>(Error::transient("x"), 2).delay, 2s);
    EXPECT_EQ(expect<detail::Fail>(Error::transient("x"), 3).reason, "x");
}

TEST_F(Settling, FailsAtOnceWhatCannotOrMustNotBeRepeated) {
    for (const StopReason stop : {StopReason::none, StopReason::shutdown, StopReason::timeout}) {
        EXPECT_EQ(expect<detail::Fail>(Error::permanent("x"), 1, stop).reason, "x");
        EXPECT_EQ(expect<detail::Fail>(Error::rejected("x"), 1, stop).reason, "x");
        EXPECT_EQ(expect<detail::Fail>(Error::unknown_outcome("x"), 1, stop).reason, "unknown outcome: x");
    }
    job.idempotent = true;
    EXPECT_EQ(expect<detail::Retry>(Error::unknown_outcome("x")).reason, "x");
}

TEST_F(Settling, PostponesUpToACap) {
    EXPECT_EQ(expect<detail::Postpone>(Error::throttled("x", 7s), 3).delay, 7s);
    postponements = 3;
    EXPECT_EQ(expect<detail::Postpone>(Error::refused("x")).delay, 8s);
    postponements = 4;
    EXPECT_EQ(expect<detail::Fail>(Error::throttled("x")).reason,
              "still throttled after being postponed 4 times: x");
}

TEST_F(Settling, FollowsWhyTheJobWasStopped) {
    EXPECT_NO_THROW(expect<detail::HandBack>(Error::transient("x"), 3, StopReason::shutdown));
    EXPECT_EQ(expect<detail::Retry>(Error::cancelled("x"), 1, StopReason::timeout).reason,
              "timed out after 5s");
    EXPECT_EQ(expect<detail::Fail>(Error::transient("x"), 1, StopReason::cancelled).reason, "cancelled");
}

TEST_F(Settling, SaysWhenItShortensAReason) {
    const auto failure = expect<detail::Fail>(Error::permanent("\xff" + std::string(99'999, 'x')));
    EXPECT_THAT(failure.reason, ::testing::StartsWith("xxx"));
    EXPECT_THAT(failure.reason, ::testing::EndsWith("… (100000 bytes in all)"));
}

}  // namespace
}  // namespace holdfast::testing
