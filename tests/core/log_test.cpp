#include <fmt/core.h>

#include <holdfast/core/log.hpp>

#include "support/expect.hpp"

namespace holdfast::testing {
namespace {

TEST(Log, SendsRecordsAtOrAboveTheLevelToTheSink) {
    std::vector<std::string> lines;
    set_log_sink([&](const LogRecord& record) {
        lines.push_back(
            fmt::format("{} {}={}", record.message, record.fields[0].name, record.fields[0].value));
    });
    log(LogLevel::info, "dropped", {{"job", "1"}});
    log(LogLevel::warning, "kept", {{"job", "2"}});
    set_log_sink({});
    EXPECT_THAT(lines, ::testing::ElementsAre("kept job=2"));
}

TEST(Log, KeepsARecordOnOneLine) {
    ::testing::internal::CaptureStderr();
    log(LogLevel::error, "failed", {{"reason", "one\ntwo {}"}});
    EXPECT_THAT(::testing::internal::GetCapturedStderr(),
                ::testing::EndsWith("holdfast error: failed reason=\"one\\ntwo {}\"\n"));
}

TEST(Result, ThrowsItsErrorWithTheMessage) {
    const Result<int> result = fail(Error::rejected("card declined"));
    EXPECT_THAT([&] { return result.value(); }, ::testing::ThrowsMessage<BadResult>("card declined"));
}

}  // namespace
}  // namespace holdfast::testing
