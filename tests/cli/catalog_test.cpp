#include "cli/program_test.hpp"

namespace holdfast::testing {
namespace {

TEST(DoctorConfig, ReportsContradictionsWhereThereIsNoStore) {
    const Program program;
    const std::string found =
        program.must({"doctor", "--json", "--config", HOLDFAST_SOURCE_DIR "/tests/policy/data/catalog.yaml"});
    EXPECT_THAT(found, HasSubstr(R"("check":"catalog","verdict":"ok")"));
    EXPECT_THAT(found, ::testing::ContainsRegex(R"("warning".*catalog.yaml:[0-9]+: .*slowCallDuration)"));
    EXPECT_FALSE(program.folder.has("store.db"));
}

TEST(DoctorConfig, TakesABadCatalogForWrongInput) {
    const Program program;
    program.folder.write("c.yaml", "resilience:\n dependencies:\n  a:\n   retry: {maxAtempts: 2}\n");
    EXPECT_TRUE(exits(program.run({"doctor", "--config", "c.yaml"}), 2,
                      "c.yaml:4: maxAtempts: unknown key; did you mean 'maxAttempts'?"));
    EXPECT_TRUE(exits(program.run({"doctor", "--config", "none.yaml"}), 2, "none.yaml: cannot open"));
    EXPECT_TRUE(exits(program.run({"doctor", "--config", "."}), 2, "directory"));
}

}  // namespace
}  // namespace holdfast::testing
