// Real processes that are killed, frozen and told to stop.

#include "cli/program_test.hpp"
#include "store/sqlite/database.hpp"
#include "support/kill_storm.hpp"
#include "support/seed.hpp"

namespace holdfast::testing {
namespace {

/// A process that is frozen inside a write to the embedded store would hold up every other.
void freeze_outside_a_write(const Process& process, const Backend& backend) {
    const Client client = backend.open({.timeout = 200ms});
    ASSERT_TRUE(eventually([&] {
        process.signal(SIGCONT);
        std::this_thread::sleep_for(5ms);
        process.signal(SIGSTOP);
        std::this_thread::sleep_for(5ms);
        return client.reset_cursor({"probe", "probe"}).has_value();
    }));
}

TEST_P(CliOnStore, KillsLoseNoJobAndRepeatAtMostTheConcurrency) {
    const KillStormOutcome outcome =
        run_kill_storm(program, {.jobs = 600, .kills = 15, .concurrency = 4, .seed = test_seed(9)});
    EXPECT_GE(outcome.kills, 12);
    EXPECT_EQ(outcome.never_ran, 0);
    EXPECT_EQ(outcome.not_completed, 0);
    EXPECT_LE(outcome.most_repeats_for_a_kill, 4);
}

TEST_F(Cli, AKilledWorkerTakesItsCommandsAlongAndAnotherHasItsJobsLongBeforeTheLeaseEnds) {
    program.must({"add", "q", "--data", "{}"});
    Process first = program.start(
        work("trap '' TERM HUP; sleep 60 & echo $! >> pids; echo $$ >> pids; wait", {"--lease", "1h"}));
    ASSERT_TRUE(has_lines("pids", 2));
    Process second = program.start(
        work("for p in $(cat pids); do grep -s State /proc/$p/status; done | grep -c '[SD] ('; true"));
    first.kill();
    EXPECT_EQ(second.wait(30s).status, 0);
    EXPECT_EQ(job("1").result, "0");
    EXPECT_EQ(job("1").attempts_made, 1U);
}

TEST_P(CliOnStore, AFrozenWorkerCannotMoveACheckpointOnceThawed) {
    program.must({"add", "q", "--data", "{}"});
    const Words brief{"--lease", "300ms", "--until-empty"};
    Process frozen = program.start(work(
        "echo $$ > pid; " + until_file("taken") + "; echo > trying; holdfast checkpoint stale && touch moved",
        brief));
    ASSERT_TRUE(has_lines("pid", 1));
    freeze_outside_a_write(frozen, *backend);
    Process thief =
        program.start(work("holdfast checkpoint fresh; touch taken; " + until_file("thawed"), brief));
    ASSERT_TRUE(has_lines("trying", 1));
    frozen.signal(SIGCONT);
    ASSERT_TRUE(eventually([&] { return has_ended(program.lines_of("pid").at(0)); }));
    program.folder.write("thawed", "");
    EXPECT_TRUE(exits(thief.wait(), 0));
    EXPECT_TRUE(exits(frozen.wait(), 0));
    EXPECT_EQ(job("1").checkpoint, "fresh");
    EXPECT_FALSE(program.folder.has("moved"));
}

TEST_P(CliOnStore, AFrozenLibraryWorkerCannotAddAFollowUpOnceThawed) {
    program.must({"add", "q", "--data", "{}"});
    Process frozen({HOLDFAST_BINARY_DIR "/bin/stubborn-worker", program.store},
                   {.folder = program.folder.path()});
    ASSERT_TRUE(eventually([&] { return frozen.out() == "claimed\n"; }));
    freeze_outside_a_write(frozen, *backend);
    program.must(work("holdfast checkpoint fresh; touch taken", {"--lease", "300ms", "--until-empty"}));
    frozen.signal(SIGCONT);
    EXPECT_EQ(frozen.wait().out, "claimed\nthe job is no longer this worker's\n");
    EXPECT_EQ(job("1").checkpoint, "fresh");
    EXPECT_THAT(backend->open().queues().value(), ElementsAre("q"));
}

TEST_F(Cli, WritersReportOneThatIsFrozenInsideAWriteAndThenCarryOn) {
    program.must({"add", "q", "--data", "{}"});
    std::optional<detail::sqlite::Database> frozen(std::in_place, program.store, 1s);
    frozen->run_script("BEGIN IMMEDIATE");
    Process worker = program.start(work("true"));
    EXPECT_TRUE(eventually([&] {
        return worker.err().find("another process holds the store's write lock") != std::string::npos;
    }));
    frozen.reset();
    EXPECT_TRUE(exits(worker.wait(), 0));
}

TEST_F(Cli, SignalsRepeatNoJobThatEndsOrCheckpointsWithinTheGraceAndUseNoAttempt) {
    for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
        check(queue().destroy());
        program.shell("rm -f log go");
        program.must({"add", "q", "--from", "-"}, numbered_lines(5));
        Process worker =
            program.start(work("echo begun >> log; " + until_file("go") + R"(; case $HOLDFAST_JOB_ID in
            2) trap 'exit 0' TERM; holdfast checkpoint half; echo past >> log;; 3) exit 65;; 4) sleep 60;; esac)",
                               {"-j4", "--grace", "1500ms"}));
        ASSERT_TRUE(has_lines("log", 4));
        worker.signal(signal);
        // Nothing outside the process shows that it has taken the signal.
        std::this_thread::sleep_for(200ms);
        program.folder.write("go", "");
        EXPECT_TRUE(exits(worker.wait(20s), 0));

        EXPECT_THAT(ids_in(queue(), JobState::completed), ElementsAre("1"));
        EXPECT_EQ(queue().status()->count(JobState::waiting), 4U);
        EXPECT_EQ(job("2").checkpoint, "half");
        EXPECT_EQ(program.lines_of("log").size(), 4U);
        EXPECT_EQ(job("2").attempts_made + job("3").attempts_made + job("4").attempts_made + job("4").crashes,
                  0U);
    }
}

TEST_F(Cli, ATimeoutEndsACommandWhoseStderrNobodyReads) {
    program.must({"add", "q", "--data", "{}", "--timeout", "200ms"});
    program.shell("mkfifo stalled");
    const Process worker(
        {"bash", "-c",
         R"(exec "$0" work q --store "$1" -- sh -c 'echo $$ > pid; trap "" TERM; yes >&2' 2<> stalled)",
         std::string(HOLDFAST_BINARY_DIR) + "/bin/holdfast", program.store},
        {.folder = program.folder.path()});
    ASSERT_TRUE(has_lines("pid", 1));
    EXPECT_TRUE(eventually([&] { return has_ended(program.lines_of("pid").at(0)); }));
}

TEST_F(Cli, ACommandThatEndedWhileItsWorkerWasSuspendedHasNotTimedOut) {
    Process worker =
        program.start(run("echo $$ >> pids; " + until_file("go") + "; echo ok", {"-j4", "--timeout", "1s"}),
                      numbered_lines(4));
    ASSERT_TRUE(has_lines("pids", 4));
    worker.signal(SIGSTOP);
    program.folder.write("go", "");
    std::this_thread::sleep_for(1200ms);
    worker.signal(SIGCONT);
    EXPECT_TRUE(exits(worker.wait(), 0));
    EXPECT_EQ(worker.out(), "ok\nok\nok\nok\n");
}

TEST_F(Cli, ASecondSignalEndsTheGrace) {
    program.must({"add", "q", "--data", "{}"});
    Process worker = program.start(work("echo >> log; sleep 60", {"--grace", "1h"}));
    ASSERT_TRUE(has_lines("log", 1));
    EXPECT_TRUE(eventually([&] { return worker.signal(SIGINT), !worker.running(); }));
    EXPECT_EQ(job("1").state, JobState::waiting);
}

TEST_P(CliOnStore, AJobThatKillsItsWorkerFailsAndItsNeighboursDoNot) {
    program.must({"add", "q", "--from", "-"}, numbered_lines(4));
    // The neighbours are in flight at the first two crashes.
    const std::string script = "if [ $HOLDFAST_JOB_ID = 2 ]; then kill -9 $PPID; fi; [ -e calm ] || sleep 60";
    std::vector<int> statuses;
    while (statuses.size() < 6 && (statuses.empty() || statuses.back() == 137)) {
        if (statuses.size() == 2) {
            program.folder.write("calm", "");
        }
        statuses.push_back(program.run(work(script, {"-j4", "--until-empty", "--lease", "300ms"})).status);
    }
    EXPECT_THAT(statuses, ElementsAre(137, 137, 137, 1));
    EXPECT_THAT(ids_in(queue(), JobState::failed), ElementsAre("2"));
    EXPECT_THAT(*job("2").error, HasSubstr("crashing its worker"));
    EXPECT_EQ(queue().status()->count(JobState::completed), 3U);
}

// A limit on the size of files gives the store the same failed writes as a full disk, and needs no
// privileges.
TEST_F(Cli, AFullDiskIsAClearErrorAndLosesNothing) {
    const ProcessEnd adding = program.shell("seq 50000 > many; ulimit -f 600; holdfast add q --from many");
    const std::uint64_t stored = queue().status()->total();
    EXPECT_TRUE(
        exits(adding, 1,
              fmt::format("stored the first {} of 50000 jobs: {}: the disk is full", stored, program.store)));
    EXPECT_EQ(adding.out, numbered_lines(static_cast<int>(stored)));
    EXPECT_GT(stored, 0U);

    const std::string batch = "seq 30 | holdfast run - -j1 -- sh -c 'echo $0 >> log; seq 20000' | sha256sum";
    EXPECT_TRUE(exits(program.shell("set -o pipefail; ulimit -f 1500; " + batch), 1, "the disk is full"));
    EXPECT_EQ(program.shell(batch).out,
              program.shell("for i in $(seq 30); do seq 20000; done | sha256sum").out);
    EXPECT_LE(program.lines_of("log").size(), 31U);
}

}  // namespace
}  // namespace holdfast::testing
