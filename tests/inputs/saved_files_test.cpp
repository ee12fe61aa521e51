// Files as people really save them.

#include <holdfast/jobs/tenants.hpp>

#include "cli/program_test.hpp"
#include "command/post.hpp"
#include "core/text_file.hpp"
#include "objects/credentials/aws_profiles.hpp"

namespace holdfast::testing {
namespace {

using namespace std::string_literals;

TEST(SavedFiles, ASecretIsFoundOrTheCauseIsNamed) {
    const TempFolder folder;
    const auto read = [&](std::string_view bytes) {
        folder.write("secret", bytes);
        return read_secret_file(folder / "secret", "password");
    };
    for (const char* bytes :
         {"pass word", "\xef\xbb\xbfpass word \r\n", "\n\npass word\nnote\n", "pass word\rnote"}) {
        EXPECT_EQ(read(bytes).value(), "pass word");
    }
    EXPECT_TRUE(is_invalid(read("\xff\xfep\0w\0"s), "secret: it holds NUL bytes, as UTF-16 does"));
    EXPECT_TRUE(is_invalid(read("\r\n"), "secret: it holds no password"));
}

TEST(SavedFiles, HeadersMayHaveAnyLineEnd) {
    const http::Headers expected{{"A", "1"}, {"B", "2"}};
    for (const char* bytes : {"A: 1\nB: 2", "\xef\xbb\xbf\r\nA: 1\r\nB: 2\r\n", "A: 1\rB: 2\r"}) {
        EXPECT_EQ(command::parse_header_file(bytes, "h").value(), expected);
    }
    EXPECT_TRUE(is_invalid(command::parse_header_file("A: 1\r\n\r\nB\r\n", "h"), "h:3: not a header"));
    EXPECT_TRUE(
        is_invalid(command::parse_header_file("A\0:\0"s, "h"), "h: it holds NUL bytes, as UTF-16 does"));
}

TEST(SavedFiles, AnAwsKeyLosesTheNoBreakSpacesAroundIt) {
    const auto sections =
        objects::credentials::parse_aws_file("[default]\nkey\u00a0=\u00a0secret\u00a0\n").value();
    EXPECT_EQ(sections.at("default")["key"], "secret");
}

TEST(SavedFiles, AStrayCommaInYamlIsRefused) {
    EXPECT_TRUE(is_invalid(policy::Catalog::parse(",", "f"), "f:1: not YAML: a stray character in ','"));
    EXPECT_TRUE(
        is_invalid(TenantConfig::parse("\n{\"tenants\": {}},\n", "f"), "f:2: not YAML: a stray character"));
}

TEST(SavedFiles, JsonOverSeveralLinesIsExplained) {
    EXPECT_TRUE(
        exits(Program().run({"add", "q", "--from", "-"}, "[\n  1\n]\n"), 2, "each line must hold one whole"));
}

}  // namespace
}  // namespace holdfast::testing
