#include "core/text.hpp"

#include "core/ascii.hpp"
#include "support/expect.hpp"

namespace holdfast::testing {
namespace {

TEST(Text, PrintableLeavesNothingThatATerminalWouldObey) {
    EXPECT_EQ(printable("añ\x1b[2J\n\xff\xc2\x9b"), R"(añ\x1b[2J\n\xff\xc2\x9b)");
    EXPECT_EQ(printable("日本語です", 3), "日本語…");
    EXPECT_EQ(printable("日本語", 3), "日本語");
}

TEST(Text, KnowsUtf8) {
    EXPECT_TRUE(is_utf8("añ日😀"));
    for (const char* bytes : {"\xff", "\xe6\x97", "\xc0\x80", "\xed\xa0\x80"}) {
        EXPECT_FALSE(is_utf8(bytes));
    }
    EXPECT_EQ(to_utf8("a\xff!"), "a!");
}

TEST(Text, NumbersFillTheWholeText) {
    EXPECT_EQ(parse_number<int>("-12"), -12);
    EXPECT_EQ(parse_number<int>("12x"), std::nullopt);
    EXPECT_EQ(parse_number<unsigned>("99999999999"), std::nullopt);
}

TEST(Ascii, LeavesOtherScriptsAndUnpairedQuotesAlone) {
    EXPECT_EQ(lower_case("@AZ[ Éa"), "@az[ Éa");
    EXPECT_EQ(hex({"\0\x9f\xff", 3}), "009fff");
    EXPECT_EQ(without_quotes("'\"a\"'"), "\"a\"");
    EXPECT_EQ(without_quotes("\"a'"), "\"a'");
    EXPECT_EQ(without_quotes("'"), "'");
}

}  // namespace
}  // namespace holdfast::testing
