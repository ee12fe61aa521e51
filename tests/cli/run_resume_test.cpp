#include <random>

#include "cli/program_test.hpp"
#include "command/batch_registry.hpp"
#include "support/seed.hpp"

namespace holdfast::testing {
namespace {

/// Logs and prints each line. Line 3 waits for the file "go".
std::string gated() {
    return "echo $1 >> log; if [ $1 = 3 ]; then " + until_file("go") + "; fi; echo $1";
}

TEST_P(CliOnStore, RunEndsWithTheSameBytesAfterKillsAtAnyMoment) {
    const std::string input = numbered_lines(300);
    const Words command =
        run("echo $1 >> log; printf $1; if [ $1 = 300 ]; then " + until_file("go") + "; fi; echo",
            {"-j2", "--lease", "200ms"});
    std::mt19937_64 random(test_seed(7));
    constexpr std::size_t kills = 12;
    for (std::size_t round = 0; round < kills; ++round) {
        Process copy = program.start(command, input);
        ASSERT_TRUE(has_lines("log", round < 4 ? 0 : 20 * round));
        std::this_thread::sleep_for(std::chrono::microseconds{random() % 20'000});
        ASSERT_EQ(copy.kill().status, 137);
    }
    program.folder.write("go", "");
    const ProcessEnd end = program.run(command, input);
    EXPECT_TRUE(exits(end, 0, "resuming an interrupted batch"));
    EXPECT_EQ(end.out, input);
    EXPECT_LE(program.lines_of("log").size(), 300 + (2 * kills));
}

TEST_F(Cli, RunDoesAllTheWorkAgainOnceABatchHasEnded) {
    const Words command = run("echo $1 >> log; echo $1; [ $1 != 2 ] || [ -e fixed ]");
    EXPECT_TRUE(exits(program.run(run("true", {"--retry-failed"}), "1"), 2, "nothing to retry"));
    for (std::size_t round = 1; round <= 2; ++round) {
        EXPECT_TRUE(exits(program.run(command, "1\n2\n3\n"), 1, "1 of 3 lines failed"));
        EXPECT_EQ(program.lines_of("log").size(), 3 * round);
    }
    EXPECT_THAT(program.must({"run", "--list", "--json"}),
                HasSubstr(R"("state":"failed","lines":3,"done":3,"failed":1)"));
    EXPECT_EQ(backend->open().queues()->size(), 1U);

    program.folder.write("fixed", "");
    Words retry = command;
    retry.insert(retry.begin() + 1, "--retry-failed");
    EXPECT_EQ(program.must(retry, "1\n2\n3\n"), "1\n2\n3\n");
    EXPECT_EQ(program.lines_of("log").size(), 7U);
    EXPECT_EQ(program.must(command, "1\n2\n3\n"), "1\n2\n3\n");
    EXPECT_EQ(program.lines_of("log").size(), 10U);
}

TEST_F(Cli, RunKnowsABatchByItsFolderCommandAndInput) {
    {
        Process first = program.start(run(gated(), {"-j1"}), "1\n3\n");
        ASSERT_TRUE(has_lines("log", 2));
        EXPECT_TRUE(exits(program.run(run(gated(), {"--restart"}), "1\n3\n"), 2, "another copy"));
    }
    program.folder.write("go", "");
    EXPECT_THAT(program.must({"run", "--list"}), HasSubstr("interrupted  1/2"));
    const Program elsewhere(program.store);
    elsewhere.folder.write("go", "");
    EXPECT_EQ(elsewhere.run(run(gated()), "1\n3\n").err, "");
    EXPECT_EQ(program.run(run(gated() + " "), "1\n3\n").err, "");
    EXPECT_EQ(program.run(run(gated()), "3\n1\n").err, "");
    EXPECT_THAT(program.run(run(gated(), {"-j2"}), "1\r\n3").err,
                HasSubstr("resuming an interrupted batch: 1 of 2"));
}

TEST_F(Cli, RunAsksAboutABatchThatHasBeenIdleForOverTwelveHours) {
    const ManualClock yesterday(Clock::system().wall() - 13h);
    const Client client = backend->open({.clock = &yesterday});
    for (const auto& [answer, runs] : {std::pair{"--resume", 3U}, {"--restart", 4U}, {"--discard", 2U}}) {
        std::filesystem::remove(program.folder / "go");
        program.folder.write("log", "");
        {
            const Process killed = program.start(run(gated(), {"-j1"}), "1\n3\n");
            ASSERT_TRUE(has_lines("log", 2));
        }
        const command::BatchRecord batch = command::list_batches(client)->at(0);
        check(command::touch_batch(client, batch));
        program.folder.write("go", "");
        EXPECT_TRUE(exits(program.run(run(gated()), "1\n3\n"), 2, "interrupted 13h ago. Add --resume"));
        program.must(answer == std::string("--discard") ? Words{"run", answer, batch.identity.substr(0, 12)}
                                                        : run(gated(), {answer}),
                     "1\n3\n");
        EXPECT_EQ(program.lines_of("log").size(), runs);
        EXPECT_EQ(client.queues()->size(), 0U);
    }
}

TEST_P(CliOnStore, RunLetsASecondCopyJoinAndBothPrintEverything) {
    const std::string input = numbered_lines(40);
    Process first = program.start(run(gated(), {"-j1"}), input);
    ASSERT_TRUE(has_lines("log", 3));
    Process second = program.start(run(gated(), {"-j1"}), input);
    ASSERT_TRUE(has_lines("log", 40));
    program.folder.write("go", "");
    EXPECT_TRUE(exits(second.wait(), 0, "joining"));
    EXPECT_TRUE(exits(first.wait(), 0));
    EXPECT_EQ(first.out(), input);
    EXPECT_EQ(second.out(), input);
    EXPECT_EQ(program.lines_of("log").size(), 40U);
    EXPECT_EQ(program.must({"status", "--json"}), "{}\n");
}

TEST_F(Cli, RunKeepsALineThatEndsWithinTheGraceOfCtrlC) {
    const std::string input = numbered_lines(5);
    Process first = program.start(run(gated(), {"-j1"}), input);
    ASSERT_TRUE(has_lines("log", 3));
    first.signal(SIGINT);
    // Nothing outside the process shows that it has taken the signal.
    std::this_thread::sleep_for(200ms);
    program.folder.write("go", "");
    EXPECT_TRUE(exits(first.wait(), 1, "interrupted with 3 of 5 lines done"));
    EXPECT_EQ(program.must(run(gated(), {"-j1"}), input), input);
    EXPECT_EQ(program.folder.read("log"), input);
}

TEST_F(Cli, RunKeepsItsResultsWhenTheOutputCannotBeWritten) {
    const std::string command = "seq 3 | holdfast run - -- sh -c 'echo $0 >> log; echo $0'";
    EXPECT_TRUE(exits(program.shell(command + " > /dev/full"), 1,
                      "--restart runs every line again\nholdfast: stdout: cannot write: No space left"));
    EXPECT_EQ(program.shell(command).out, "1\n2\n3\n");
    EXPECT_EQ(program.lines_of("log").size(), 3U);
}

}  // namespace
}  // namespace holdfast::testing
