#include <holdfast/jobs/worker.hpp>

#include "cli/program_test.hpp"

namespace holdfast::testing {
namespace {

TEST_F(Cli, StatusAndJobsPrintTheirJson) {
    program.must({"add", "q", "--data", "{\n\"n\": 12345678901234567890}"});
    program.must({"add", "q", "--data", "2", "--priority", "1"});
    EXPECT_EQ(program.must({"status", "q", "--json"}),
              R"({"q":{"waiting":2,"active":0,"delayed":0,"waiting-children":0,"completed":0,"failed":0}})"
              "\n");
    const std::string lines = program.must({"jobs", "q", "--state", "waiting", "--json", "--limit", "1"});
    EXPECT_THAT(lines,
                ::testing::StartsWith(R"({"id":"1","name":"job","state":"waiting","tenant":null,)"
                                      R"("data":{ "n": 12345678901234567890},)"
                                      R"("result":null,"error":null,"attempts_made":0,"checkpoint":null,)"));
    EXPECT_EQ(lines.find('\n'), lines.size() - 1);
    EXPECT_TRUE(exits(program.run({"jobs", "q", "--state", "done"}), 2, "'done' is not a state"));
    EXPECT_EQ(program.must({"--prefix", "other", "status", "--json"}), "{}\n");
}

TEST_F(Cli, TablesLineUpAndKeepJobTextHarmless) {
    program.must({"add", "日本", "--data", "1", "--name", "\x1b[2J"});
    program.must({"limit", "queue", "--concurrency", "2", "--rate", "5/s"});
    program.must({"pause", "queue"});
    EXPECT_EQ(
        program.must({"status"}),
        "QUEUE  WAITING  ACTIVE  DELAYED  WAITING-CHILDREN  COMPLETED  FAILED  LIMITS\n"
        "queue  0        0       0        0                 0          0       paused, 2 at once, 5 per 1s\n"
        "日本   1        0       0        0                 0          0\n");
    for (const Words& command : {Words{"jobs", "日本"}, {"show", "日本", "1"}, {"events", "日本"}}) {
        EXPECT_THAT(program.must(command), HasSubstr("\\x1b[2J"));
    }
}

TEST_F(Cli, OperatorsRetryRemoveAndClean) {
    program.must({"add", "q", "--from", "-"}, numbered_lines(4));
    program.run(work("echo oops >&2; false"));
    EXPECT_THAT(program.must({"show", "q", "1", "--json"}),
                HasSubstr(R"("failures":["the command exited with status 1: oops"])"));
    const ProcessEnd partly = program.run({"retry", "q", "9", "1"});
    EXPECT_TRUE(exits(partly, 2, "there is no job '9'"));
    EXPECT_EQ(partly.out, "retried 1 job\n");
    EXPECT_TRUE(exits(program.run({"retry", "q", "1"}), 1, "has not failed"));
    EXPECT_TRUE(exits(program.run({"retry", "q"}), 2, "--all"));
    EXPECT_EQ(program.must({"remove", "q", "2"}), "removed 1 job\n");
    EXPECT_EQ(program.must({"retry", "q", "--all", "--json"}), "{\"retried\":2}\n");

    program.must({"pause", "q"});
    Process worker = program.start(work("true"));
    EXPECT_TRUE(queue().status()->paused);
    program.must({"resume", "q"});
    EXPECT_TRUE(exits(worker.wait(), 0));
    EXPECT_EQ(program.must({"clean", "q", "--older-than", "1h"}), "removed 0 jobs\n");
    EXPECT_EQ(program.must({"clean", "q"}), "removed 3 jobs\n");
}

TEST_F(Cli, JobsGoesThroughPagesAndStatesUpToItsLimit) {
    program.must({"add", "q", "--from", "-"}, numbered_lines(2100));
    program.must({"add", "q", "--from", "-", "--delay", "1h"}, numbered_lines(5));
    EXPECT_EQ(program.shell("holdfast jobs q --json --limit 2102 | cut -d '\"' -f 4").out,
              numbered_lines(2102));
}

TEST_F(Cli, AQueueMayHaveTheNameOfACommand) {
    program.must({"add", "work", "--data", "1", "--id=-a"});
    EXPECT_EQ(program.must({"cancel", "work", "--", "-a"}), "cancelled 1 job\n");
    program.must({"--prefix", "other", "--store=" + program.store, "work", "run", "--until-empty", "--",
                  "true", "-x"});
}

TEST_F(Cli, SchedulesAreSetListedAndRemoved) {
    program.must({"schedule", "q", "nightly", "--cron", "0 3 * * *", "--tz", "Europe/Oslo", "--data", "[1]"});
    program.must({"schedule", "q", "hourly", "--every", "1h"});
    program.must(work("echo ran >> log"));
    EXPECT_EQ(program.lines_of("log").size(), 1U);
    EXPECT_THAT(program.must({"schedule", "q"}), HasSubstr("nightly   0 3 * * * (Europe/Oslo)"));
    EXPECT_TRUE(
        exits(program.run({"schedule", "q", "x", "--cron", "0 25 * * *"}), 2, "'25' is not a valid hour"));
    EXPECT_TRUE(exits(program.run({"schedule", "q", "x", "--cron", "0 0 31 2 *"}), 2, "would never run"));
    program.must({"schedule", "q", "nightly", "--remove"});
    EXPECT_THAT(program.must({"schedule", "q", "--json"}),
                ::testing::MatchesRegex("[^\n]*\"id\":\"hourly\"[^\n]*\n"));
}

TEST_F(Cli, CursorsAreShownAndReset) {
    ASSERT_TRUE(queue().add({.opts = {.partition = Partition{"drives", "acme:1"}}}));
    ASSERT_TRUE(Worker(queue(), [](Job& claimed) {
                    return claimed.commit({.cursor = "token"}).map([] { return "1"; }).value();
                }).run_until_empty());
    EXPECT_EQ(program.must({"cursor", "drives"}), "KEY     VERSION  VALUE\nacme:1  1        token\n");
    EXPECT_THAT(program.must({"cursor", "drives", "acme:1", "--reset", "--json"}),
                HasSubstr(R"("version":2,"value":null)"));
    EXPECT_TRUE(exits(program.run({"cursor", "drives", "typo", "--reset"}), 2, "no cursor"));
}

TEST_F(Cli, OnlyCommandsThatAddOrWorkCreateAStore) {
    EXPECT_TRUE(exits(program.run({"status", "--store", "typo.db"}), 2, "there is no store at typo.db"));
    EXPECT_TRUE(exits(program.run({"--store", "localhost:6379", "add", "q", "--data", "1"}), 2, "host:port"));
    EXPECT_EQ(program.shell("HOLDFAST_STORE= holdfast status --json; ls").out, "{}\n");
    EXPECT_EQ(
        program
            .shell(
                "HOLDFAST_STORE= holdfast add q --data 1; stat -c %a state/holdfast state/holdfast/store.db")
            .out,
        "1\n700\n600\n");
    program.folder.write("notes.txt", "my notes");
    EXPECT_TRUE(
        exits(program.run({"add", "q", "--data", "1", "--store", "notes.txt"}), 2, "not a Holdfast store"));
    EXPECT_EQ(program.folder.read("notes.txt"), "my notes");
}

TEST_F(Cli, EveryCommandHasHelpAndWrongUsageIsTwo) {
    for (const char* name :
         {"run", "add", "work", "checkpoint", "progress", "status", "jobs", "show", "events", "retry",
          "cancel", "remove", "clean", "pause", "resume", "limit", "schedule", "cursor"}) {
        EXPECT_THAT(program.must({name, "--help"}), HasSubstr(fmt::format("Usage: holdfast {} ", name)));
    }
    EXPECT_TRUE(exits(program.run({}), 2, "see holdfast --help"));
    EXPECT_TRUE(exits(program.run({"stats"}), 2, "'stats' is not a command"));
    EXPECT_TRUE(exits(program.run({"status", "--jsno"}), 2, "see holdfast status --help"));
}

}  // namespace
}  // namespace holdfast::testing
