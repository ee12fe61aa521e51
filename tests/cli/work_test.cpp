#include "cli/program_test.hpp"

namespace holdfast::testing {
namespace {

TEST_F(Cli, AddTakesJsonLinesAsPeopleSaveThemAndAddsNothingIfOneIsInvalid) {
    EXPECT_EQ(program.must({"add", "q", "--from", "-"}, "\xef\xbb\xbf[1]\r\n\r\n  \n [2] "), "1\n2\n");
    EXPECT_EQ(job("1").data + job("2").data, "[1][2]");
    EXPECT_TRUE(exits(program.run({"add", "q", "--from", "-"}, numbered_lines(1500) + "\n{oops}\n"), 2,
                      "line 1502: the payload is not valid JSON"));
    EXPECT_TRUE(exits(program.run({"add", "q", "--from", "-"}, std::string(300, '[')), 2, "limit of 256"));
    EXPECT_TRUE(exits(program.shell("yes | tr -d '\\n' | holdfast add q --from -"), 2, "limit of 16MiB"));
    EXPECT_TRUE(exits(program.run({"add", "q", "--from", "-", "--id", "a"}, "1\n2\n"), 2, "one job"));
    EXPECT_TRUE(exits(program.run({"add", "q", "--data", "1", "--id", ""}), 2, "cannot be empty"));
    EXPECT_TRUE(exits(program.run({"add", "q", "--data", "1", "--priority", "-1"}), 2, "--priority"));
    EXPECT_TRUE(exits(program.run({"add", "a:b", "--data", "1"}), 2, "':'"));
    EXPECT_TRUE(exits(program.run({"add", "q"}), 2, "--data"));
    EXPECT_EQ(queue().status()->total(), 2U);
}

TEST_F(Cli, AddPassesOnItsOptions) {
    EXPECT_EQ(program.must(
                  {"add",       "q",     "--data",     "-1", "--name",     "n", "--id",      "a",
                   "--delay",   "1h30m", "--priority", "2",  "--attempts", "3", "--backoff", "exponential:1s",
                   "--timeout", "5s",    "--tenant",   "t"}),
              "a\n");
    EXPECT_EQ(job("a").options,
              R"({"jobId":"a","tenant":"t","delay":5400000,"priority":2,"attempts":3,"timeout":5000,)"
              R"("backoff":{"type":"exponential","delay":1000}})");
    const Words once{"add", "q", "--data", "1", "--dedup", "d"};
    EXPECT_EQ(program.must(once), program.must(once));
}

TEST_P(CliOnStore, WorkGivesACommandItsJobAndNotTheStore) {
    const std::string large = '"' + std::string(1 << 20, 'x') + '"';
    ASSERT_TRUE(queue().add({.name = "$(n)", .data = large, .opts = {.id = "a"}}));
    program.must(work("env | grep ^HOLDFAST | grep -v CONTROL | sort > env; cat"));
    EXPECT_THAT(program.lines_of("env"),
                ElementsAre("HOLDFAST_ATTEMPT=1", "HOLDFAST_CHECKPOINT=", "HOLDFAST_CORRELATION_ID=",
                            "HOLDFAST_JOB_ID=a", "HOLDFAST_JOB_NAME=$(n)", "HOLDFAST_TENANT="));
    EXPECT_EQ(job("a").result, large);
}

TEST_F(Cli, WorkStoresOutputAsJsonOrAStringOrBase64AndNeverCutsIt) {
    program.must({"add", "q", "--from", "-"}, numbered_lines(3) + '"' + std::string(1 << 20, 'x') + '"');
    const ProcessEnd end = program.run(work(
        R"(case $HOLDFAST_JOB_ID in 1) echo '{"a": 1}';; 2) echo hi;; 3) printf '\377';; 4) yes;; esac)"));
    EXPECT_TRUE(exits(end, 1, "jobs that failed: 1"));
    EXPECT_EQ(job("1").result, R"({"a": 1})");
    EXPECT_EQ(job("2").result, R"("hi\n")");
    EXPECT_EQ(job("3").result, R"({"base64":"/w=="})");
    EXPECT_THAT(*job("4").error, HasSubstr("output is over the limit of 16MiB"));
}

TEST_F(Cli, WorkReadsTheExitStatus) {
    program.must({"add", "q", "--from", "-", "--attempts", "2"}, "65\n1\n75\n");
    program.run(
        work("s=$(cat); echo $s >> log; seq 9999 >&2; [ $s = 75 ] && [ $(grep -c 75 log) = 4 ] && exit 0; "
             "echo 0.01; exit $s"));
    EXPECT_EQ(job("1").attempts_made, 1U);
    EXPECT_EQ(job("2").attempts_made, 2U);
    EXPECT_THAT(*job("2").error, ::testing::MatchesRegex("the command exited with status 1: .*9998\n9999"));
    EXPECT_LT(job("2").error->size(), 4200U);
    EXPECT_EQ(job("3").state, JobState::completed);
    EXPECT_EQ(job("3").attempts_made, 1U);
}

TEST_P(CliOnStore, WorkResumesACommandFromItsCheckpoint) {
    program.must({"add", "q", "--data", "{}", "--attempts", "2"});
    program.must(work(R"sh([ -n "$HOLDFAST_CHECKPOINT" ] && exec printf %s "$HOLDFAST_CHECKPOINT"
        holdfast progress 50; holdfast checkpoint '-page 2'; holdfast checkpoint "$(seq 20000)" || echo $? > refused; exit 1)sh"));
    EXPECT_EQ(job("1").result, R"("-page 2")");
    EXPECT_EQ(job("1").progress, "50");
    EXPECT_EQ(program.folder.read("refused"), "2\n");
    EXPECT_TRUE(exits(program.run({"checkpoint", "x"}), 2, "HOLDFAST_CONTROL"));
}

TEST_P(CliOnStore, WorkEndsTheGroupOfACancelledJob) {
    program.must({"add", "q", "--data", "{}", "--attempts", "3"});
    Process worker = program.start(work("trap 'exit 0' TERM; sleep 60 & echo $! > pid; wait"));
    ASSERT_TRUE(has_lines("pid", 1));
    EXPECT_EQ(program.must({"cancel", "q", "1"}), "cancelled 1 job\n");
    EXPECT_EQ(worker.wait().status, 1);
    EXPECT_EQ(job("1").error, "cancelled");
    EXPECT_TRUE(has_ended(program.lines_of("pid").at(0)));
}

TEST_F(Cli, WorkRefusesAMissingProgramBeforeClaiming) {
    program.must({"add", "q", "--data", "{}"});
    program.folder.write("script", "echo 1");
    EXPECT_TRUE(
        exits(program.run({"work", "q", "--", "./missing"}), 2, "cannot run './missing': no such file"));
    EXPECT_TRUE(exits(program.run({"work", "q", "--", "./script"}), 2, "not an executable file"));
    EXPECT_EQ(job("1").started_at, std::nullopt);
}

}  // namespace
}  // namespace holdfast::testing
