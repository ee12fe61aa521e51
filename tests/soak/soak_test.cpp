#include "soak/soak.hpp"

#include "support/expect.hpp"
#include "support/seed.hpp"

namespace holdfast::testing {
namespace {

History::Verdict verdict_on(std::initializer_list<std::string_view> lines) {
    History history;
    for (const std::string_view line : lines) {
        history.record(line);
    }
    return history.judge();
}

TEST(History, ShowsEachBrokenGuarantee) {
    EXPECT_EQ(verdict_on({"added p w ", "started a w 1"}).lost, 1U);
    EXPECT_EQ(verdict_on({"started a w 1", "saved a w 1", "receipt a w 1"}).lost, 1U);
    EXPECT_EQ(verdict_on({"started a w 1", "started a w 2"}).doubled, 1U);
    EXPECT_EQ(verdict_on({"saved a w 1", "saved b w 1"}).doubled, 1U);
    EXPECT_EQ(verdict_on({"receipt a w 1", "receipt b w 2"}).doubled, 1U);
    EXPECT_EQ(verdict_on({"refused p w ", "started a w 1"}).wrongly_run, 1U);
    EXPECT_EQ(verdict_on({"started a w 1", "started b w 1", "receipt b w 1"}).unexplained_repeats, 1U);
}

class ShortSoak : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, ShortSoak, ::testing::Values("sqlite", "redis"),
                         [](const auto& store) { return store.param; });

TEST_P(ShortSoak, KeepsTheGuaranteesThroughEachKindOfFault) {
    const SoakOutcome outcome =
        run_soak({.on_redis = GetParam() == "redis", .lease = Duration{600}, .seed = test_seed(1)});
    EXPECT_GT(outcome.verdict.acknowledged, 50U);
    EXPECT_EQ(outcome.verdict.lost, 0U);
    EXPECT_EQ(outcome.verdict.doubled, 0U);
    EXPECT_EQ(outcome.verdict.wrongly_run, 0U);
    EXPECT_EQ(outcome.unfinished, 0U);
    // Repeats are the long soak's to judge: a busy machine can outlast a lease this short.
}

}  // namespace
}  // namespace holdfast::testing
