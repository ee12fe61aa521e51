// Numbers from a store or a server that are far out of range.

#include "jobs/pace.hpp"
#include "jobs/tenant_json.hpp"
#include "objects/cloud/text.hpp"
#include "objects/credentials/aws_services.hpp"
#include "ops/process_note.hpp"
#include "support/expect.hpp"

namespace holdfast::testing {
namespace {

constexpr WallTime today{Duration{1'800'000'000'000}};

TEST(Damaged, LimitsThatAreOutOfRangeReadAsTheDefault) {
    EXPECT_TRUE(detail::decode_tier(R"({"adapts":"rate","rate":5,"window":0})") == Tier{});
    EXPECT_TRUE(detail::decode_settings(R"({"tier":"gold","rate":5,"window":0})") == TenantSettings{});
}

TEST(Damaged, APaceFromTheFarFutureDoesNotRise) {
    // As nanoseconds, these times would wrap around to the past.
    const auto write =
        detail::review_pace({.tier = detail::encode_tier({.rate = {.max = 100}}),
                             .pace = {.limit = 10, .memo = "10000000000000 10000000000000 0 0 0"},
                             .now = today,
                             .completed = today,
                             .started = 10});
    EXPECT_EQ(write.value().pace.limit, 10U);
}

TEST(Damaged, AProcessLastSeenAtTheDawnOfTimeIsDead) {
    EXPECT_TRUE(ops::live_process(to_json(ops::ProcessRecord{.seen_at = today}), today));
    EXPECT_FALSE(ops::live_process(to_json(ops::ProcessRecord{.seen_at = WallTime::min()}), today));
}

TEST(Damaged, ACredentialThatOutlastsTheCalendarHasNotExpired) {
    const auto credential = objects::credentials::aws_credential(
        R"({"AccessKeyId":"a","SecretAccessKey":"s","Expiration":"400000000-01-01T00:00:00Z"})");
    EXPECT_TRUE(credential.value().expiry > today);
}

TEST(Damaged, AnObjectsTimeIsReadOnlyIfItCanBeWrittenAgain) {
    EXPECT_TRUE(objects::parse_time("-8999999999.5"));
    EXPECT_FALSE(objects::parse_time("-9000000000.5"));
}

}  // namespace
}  // namespace holdfast::testing
