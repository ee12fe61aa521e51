#include "cli/program_test.hpp"

namespace holdfast::testing {

HOLDFAST_ON_EVERY_BACKEND(CliOnStore);

namespace {

TEST_P(CliOnStore, RunPrintsWholeOutputsInInputOrderAndLeavesNothing) {
    const std::string script = "echo a$1; echo e$1 >&2; touch $1; " + until_file("3") + "; echo b$1";
    const ProcessEnd end = program.run(run(script, {"-j3"}), "1\n2\n3\n");
    EXPECT_EQ(end.status, 0);
    EXPECT_EQ(end.out, "a1\nb1\na2\nb2\na3\nb3\n");
    EXPECT_EQ(end.err, "e1\ne2\ne3\n");
    EXPECT_EQ(program.must({"status", "--json"}), "{}\n");
}

TEST_F(Cli, RunFillsPlaceholdersAndNeverRereadsTheLine) {
    EXPECT_EQ(program.must({"run", "-", "--", "echo", "{}|{.}|{/}|{//}|{/.}|{#}"},
                           "a.d/b.tar.gz\n\n/x\na.d/{#}\nplain\n"),
              "a.d/b.tar.gz|a.d/b.tar|b.tar.gz|a.d|b.tar|1\n/x|/x|x|/|x|2\na.d/{#}|a.d/"
              "{#}|{#}|a.d|{#}|3\nplain|plain|plain|.|plain|4\n");
    EXPECT_EQ(program.must({"run", "-", "--", "printf", "<%s>"}, " a b;$(x) \n-n\n-n"),
              "< a b;$(x) ><-n><-n>");
    EXPECT_EQ(program.must({"run", "-", "--dry-run", "--", "missing", "-v"}, "it's\nb\n"),
              "missing -v 'it'\\''s'\nmissing -v b\n");
    EXPECT_EQ(program.must({"run", "-", "--", "{}"}, "true\n"), "");
}

TEST_F(Cli, RunTakesAndGivesBytes) {
    const std::string input("a\nb\r\0\xff\xfe\0", 8);
    EXPECT_EQ(program.must({"run", "-0", "-", "--", "printf", "%s\\0"}, input), input);
    EXPECT_EQ(program.must(run("cat; echo $1"), "caf\xe9\n"), "caf\xe9\n");
}

TEST_F(Cli, RunReadsAFileAsPeopleSaveIt) {
    for (const char* input : {"a\nb\n", "a\r\nb\r\n",
                              "\xef\xbb\xbf"
                              "a\nb",
                              "\n \t\na\n\r\nb\n\n"}) {
        program.folder.write("list", input);
        EXPECT_EQ(program.must({"run", "list", "--", "echo", "{#}{}."}), "1a.\n2b.\n");
    }
    EXPECT_EQ(program.must(run("false"), ""), "");
}

TEST_F(Cli, RunRefusesBadInputBeforeRunningAnything) {
    const Words touch = run("touch ran");
    EXPECT_TRUE(exits(program.run(touch, std::string("a\nb\0c\n", 6)), 2, "line 2: it holds a NUL"));
    EXPECT_TRUE(exits(program.run(touch, std::string("\xff\xfe"
                                                     "a\0\n\0",
                                                     6)),
                      2, "UTF-16"));
    EXPECT_TRUE(exits(program.run(touch, "a\rb\r"), 2, "CR alone"));
    EXPECT_TRUE(exits(program.run(touch, "a\n" + std::string(200'000, 'x')), 2,
                      "line 2: it is over the limit of 128KiB"));
    EXPECT_TRUE(exits(program.run({"run", "/dev/zero", "--", "true"}), 2, "line 1"));
    EXPECT_TRUE(exits(program.run({"run", "missing", "--", "true"}), 2, "cannot read missing"));
    EXPECT_TRUE(
        exits(program.run({"run", "-", "--", "no-such-program"}, "a"), 2, "cannot run 'no-such-program'"));
    EXPECT_TRUE(exits(program.run({"run", "-"}, "a"), 2, "a command"));
    EXPECT_TRUE(exits(program.run(run("true", {"-j0"}), "a"), 2, "concurrency"));
    EXPECT_TRUE(
        exits(program.run(run("true", {"--timeout", "5"}), "a"), 2, "--timeout: '5' is not a duration"));
    EXPECT_FALSE(program.folder.has("ran"));
    EXPECT_EQ(program.must({"status", "--json"}), "{}\n");
}

TEST_P(CliOnStore, RunNeverCutsLargeOutput) {
    const ProcessEnd end = program.shell(R"(set -o pipefail
        head -c 20000000 /dev/urandom > big
        echo big | holdfast run - -- sh -c 'cat "$0"; head -c 3000000 "$0" >&2' 2> errors | cmp - big &&
            head -c 3000000 big | cmp - errors)");
    EXPECT_TRUE(exits(end, 0));
}

TEST(Run, KeepsLargeOutputBesideTheStoreForAsLongAsItsBatch) {
    const Program program;
    const std::string batch =
        "seq 2 | holdfast run - $OPTIONS -- sh -c 'seq 100000; [ $0 = 1 -o -e mended ]'";
    const std::string whole = numbered_lines(100'000) + numbered_lines(100'000);
    const auto files = [&] {
        return program.shell("find . -path './store.db-holdfast-run*' -type f | wc -l").out;
    };
    EXPECT_TRUE(program.shell(batch).out == whole);
    EXPECT_EQ(files(), "2\n");

    const ProcessEnd again = program.shell(
        "touch mended; ln -s store.db link.db; OPTIONS='--retry-failed --store link.db'; " + batch);
    EXPECT_TRUE(exits(again, 0));
    EXPECT_TRUE(again.out == whole);
    EXPECT_EQ(program.shell("ls -d *holdfast-run*").out, "");

    program.shell("rm mended; " + batch + "; truncate -s 1000 store.db-holdfast-run*/*");
    EXPECT_TRUE(exits(program.shell("OPTIONS=--retry-failed; " + batch), 1, "output is cut short"));
}

TEST_F(Cli, RunPutsIntoTheStoreWhatAFileDoesNotTake) {
    const ProcessEnd end = program.shell(
        "set -o pipefail; ulimit -f 2000; echo 340000 | holdfast run - -- seq | cmp - <(seq 340000)");
    EXPECT_TRUE(exits(end, 0));
}

TEST_F(Cli, RunTreatsEveryExitAsAnOrdinaryFailureAndPrintsTheLastAttempt) {
    const ProcessEnd end =
        program.run(run("echo $1 >> log; grep -c ^$1 log; exit $1", {"--attempts", "2"}), "65\n0\n75\n");
    EXPECT_EQ(end.out, "2\n1\n2\n");
    EXPECT_TRUE(exits(end, 1, "#1 (65) failed: exited with status 65\nholdfast: #3 (75) failed"));
}

TEST_F(Cli, RunEndsTheWholeGroupOnTimeoutEvenIfItIgnoresSigterm) {
    const ProcessEnd end = program.run(
        run("trap '' TERM; sleep 60 & echo $! > pid; echo begun; wait", {"--timeout", "300ms"}), "x");
    EXPECT_TRUE(exits(end, 1, "timed out after 300ms"));
    EXPECT_EQ(end.out, "begun\n");
    EXPECT_TRUE(eventually([&] { return has_ended(program.lines_of("pid").at(0)); }, 5s));
}

TEST_F(Cli, RunShowsABarOnlyOnATerminal) {
    const ProcessEnd end = program.shell(
        "seq 6 > list; TERM=xterm script -qec 'holdfast run list -j1 -- sh -c \"sleep 0.1\"' /dev/null");
    EXPECT_THAT(end.out, ::testing::ContainsRegex(R"(\[#+ +\] [1-5]/6 [0-9]+%  [0-9.]+/s  [0-9]+s left)"));
    EXPECT_THAT(end.out, ::testing::EndsWith("\r\x1b[K"));
}

}  // namespace
}  // namespace holdfast::testing
