// The samples that are not commands: C++ is compiled, and each file is read by what it is written for.

#include <set>

#include <fmt/core.h>

#include <holdfast/kafka/cluster.hpp>

#include "core/text.hpp"
#include "docs/samples.hpp"
#include "jobs/json_text.hpp"
#include "objects/credentials/aws_profiles.hpp"
#include "support/expect.hpp"
#include "support/postgres_server.hpp"
#include "support/program.hpp"

namespace holdfast::testing {
namespace {

TEST(Manual, CppSamplesCompile) {
    std::string includes;
    std::string bodies;
    int count = 0;
    for (const Sample& sample : all_samples()) {
        if (sample.language != "cpp") {
            continue;
        }
        std::string body = fmt::format("#line {} \"{}\"\n", sample.line, sample.page);
        bool defines_a_function = false;
        for (const std::string_view line : split(sample.text, '\n')) {
            (line.starts_with("#include") ? includes : body) += line;
            includes += '\n';
            body += '\n';
            defines_a_function =
                defines_a_function ||
                ::testing::Value(std::string(line),
                                 ::testing::MatchesRegex(R"([a-zA-Z:<>]+ [a-z_]+\(.*\) \{)"));
        }
        bodies += defines_a_function
                      ? fmt::format("namespace sample_{} {{\n{}}}\n", ++count, body)
                      : fmt::format("void sample_{}(std::string host) {{\n{}}}\n", ++count, body);
    }
    EXPECT_GT(count, 20);
    const ProcessEnd end = run_process(
        {HOLDFAST_COMPILER, "-std=c++20", "-fsyntax-only", "-w", "-I", "include", "-x", "c++", "-"},
        {.input = includes + "#include \"tests/docs/context.inc\"\n" + bodies,
         .folder = HOLDFAST_SOURCE_DIR});
    EXPECT_EQ(end.status, 0) << end.err;
}

TEST(Manual, FileSamplesAreAccepted) {
    const Program program;
    const PostgresServer database;
    program.must({"migrate", "--database", database.url()});
    const std::map<std::string, std::function<bool(const std::string&)>> readers{
        {"yaml",
         [&](const std::string& text) {
             program.folder.write("sample.yaml", text);
             return program.must({"doctor", "--config", "sample.yaml"}).starts_with("ok");
         }},
        {"sql",
         [&](const std::string& text) {
             database.psql(text);
             return database.psql("select count(*) > 0 from holdfast.outbox").starts_with("t");
         }},
        {"json",
         [](const std::string& text) { return detail::validate_json("", text, text.size()).has_value(); }},
        {"ini",
         [](const std::string& text) { return objects::credentials::parse_aws_file(text).has_value(); }},
        {"properties", [](const std::string& text) { return kafka::parse_properties(text).has_value(); }},
    };
    // A synopsis or a command's output is "text".
    const std::set<std::string> elsewhere{"cpp", "sh", "text"};
    for (const Sample& sample : all_samples()) {
        EXPECT_TRUE(elsewhere.contains(sample.language) ||
                    (readers.contains(sample.language) && readers.at(sample.language)(sample.text)))
            << sample.page << ":" << sample.line;
    }
}

}  // namespace
}  // namespace holdfast::testing
