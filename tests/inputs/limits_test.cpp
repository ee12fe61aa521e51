// What is at a stated limit works, and what is past it is refused.

#include <fmt/core.h>

#include <holdfast/core/units.hpp>
#include <holdfast/holdfast.hpp>
#include <holdfast/jobs/tenants.hpp>
#include <holdfast/policy/catalog.hpp>
#include <holdfast/transfer/options.hpp>

#include "objects/credentials/aws_profiles.hpp"
#include "support/backend_test.hpp"

namespace holdfast::testing {
namespace {

class Limits : public BackendTest {};

std::string json_of_size(std::size_t bytes) {
    return '"' + std::string(bytes - 2, 'x') + '"';
}

TEST_P(Limits, TheLongestLabelsAndDurationsSurviveTheStore) {
    const std::string label(limits::name_bytes, 'x');
    const Queue queue = backend->open({.prefix = label}).queue(label);
    JobSpec spec{.name = label,
                 .opts = {.id = label,
                          .tenant = label,
                          .backoff = {.delay = max_duration},
                          .timeout = max_duration,
                          .deduplication = Deduplication{.id = label, .ttl = max_duration},
                          .partition = Partition{label, label}}};
    ASSERT_TRUE(succeeds(queue.add(spec)));
    ASSERT_TRUE(succeeds(Worker(queue, [&](Job& job) -> Result<std::string> {
                             return job.name() == label && job.options() == spec.opts ? "true" : "false";
                         }).run_until_empty()));
    EXPECT_EQ(queue.get(label).value().result, "true");

    JobOptions& options = spec.opts;
    for (std::string* text : {&spec.name, &options.id, &options.tenant, &options.deduplication->id,
                              &options.partition->space, &options.partition->key}) {
        text->push_back('x');
        EXPECT_TRUE(is_invalid(queue.add(spec), "limit of 1KiB"));
        text->pop_back();
    }
    EXPECT_TRUE(is_invalid(queue.add({.opts = {.delay = Duration::max()}}), "ten years"));
    const JobRecord delayed = queue.get(queue.add({.opts = {.delay = max_duration}}).value()).value();
    EXPECT_TRUE(delayed.due_at >= delayed.created_at + max_duration);
}

TEST_P(Limits, TheLargestCommitIsStoredWhole) {
    const Queue queue = backend->open().queue("q");
    ASSERT_TRUE(succeeds(queue.add({.opts = {.partition = Partition{"a", "b"}}})));
    const std::string text = json_of_size(limits::text_bytes);
    const std::string piece(limits::output_piece_bytes, '\0');
    const auto handler = [&](Job& job) -> Result<std::string> {
        for (const Commit& over :
             {Commit{.cursor = text + " "}, {.progress = text + " "}, {.logs = {text + " "}}}) {
            EXPECT_TRUE(is_invalid(job.commit(over), "limit of 64KiB"));
        }
        EXPECT_TRUE(is_invalid(job.append_output(piece + " "), "limit of 1MiB"));
        check(job.append_output(piece));
        Commit largest{.checkpoint = text,
                       .cursor = text,
                       .follow_ups = std::vector(limits::jobs_per_commit, FollowUp{.queue = "next"}),
                       .progress = text,
                       .logs = std::vector<std::string>(limits::log_lines_per_commit, "line")};
        largest.logs.back() = text;
        check(job.commit(std::move(largest)));
        return json_of_size(limits::payload_bytes);
    };
    ASSERT_TRUE(succeeds(Worker(queue, handler).run_until_empty()));

    const JobRecord job = queue.get("1").value();
    EXPECT_EQ(job.result.value_or("").size(), limits::payload_bytes) << job.error.value_or("");
    EXPECT_TRUE(job.checkpoint == text && job.progress == text && queue.output("1", 0) == piece);
    EXPECT_TRUE(queue.client().cursor({"a", "b"})->value == text);
    EXPECT_TRUE(queue.history("1")->logs.at(limits::log_lines_per_commit - 1) == text);
    EXPECT_EQ(queue.client().queue("next").status()->total(), limits::jobs_per_commit);
}

HOLDFAST_ON_EVERY_BACKEND(Limits);

TEST(FileLimits, YamlCannotRepeatALongTextWithoutEnd) {
    const std::string text(policy::Catalog::max_bytes / 2, 'x');
    const auto repeated = [](const std::string& first) {
        std::string yaml = "resilience:\n dependencies:\n  first: &first " + first + "\n";
        for (int copy = 0; copy < 100; ++copy) {
            yaml += fmt::format("  d{}: *first\n", copy);
        }
        return policy::Catalog::parse(yaml, "f");
    };
    EXPECT_TRUE(is_invalid(repeated("{tenants: {? " + text + " : {}}}"), "once its aliases are expanded"));
    EXPECT_TRUE(is_invalid(repeated("{shedding: {gauge: " + text + "}}"), "the length of the gauge's name"));
    EXPECT_TRUE(succeeds(repeated("{retry: {reason: " + text + "}}")));
    EXPECT_TRUE(is_invalid(TenantConfig::parse(std::string(10'000, '['), "f"), "nested too deeply"));
}

TEST(FileLimits, AnAwsFileCannotRepeatALongName) {
    const auto sections =
        objects::credentials::parse_aws_file("[a]\n" + std::string(10'000, 'k') + "=\n b=c");
    for (const auto& [name, value] : sections.value().at("a").values) {
        EXPECT_LT(name.size(), 200U);
    }
}

TEST(FileLimits, AListOfKeysIsRefusedBeforeItBeginsForOneLongLine) {
    const std::string line(limits::text_bytes, 'k');
    const auto validate = [](std::string list) {
        transfer::Options options;
        options.selection.files_from = std::move(list);
        return options.validate();
    };
    EXPECT_TRUE(succeeds(validate("a\n" + line + "\r\n" + line)));
    EXPECT_TRUE(is_invalid(validate("a\n" + line + "k\nb"), "a line that is over the limit of 64KiB"));
}

}  // namespace
}  // namespace holdfast::testing
