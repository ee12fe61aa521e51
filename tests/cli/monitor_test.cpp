#include "cli/program_test.hpp"
#include "support/web.hpp"

namespace holdfast::testing {
namespace {

TEST_F(Cli, AWorkerServesProbesAndFollowsControls) {
    program.must({"add", "q", "--from", "-"}, numbered_lines(3));
    EXPECT_EQ(program.must({"control", "concurrency", "q", "1"}), "concurrency of each worker of 'q': 1\n");
    Process worker = program.start(work(until_file("go"), {"-j", "3", "--listen", "127.0.0.1:0"}));
    ASSERT_TRUE(eventually([&] { return program.must({"workers"}).find("1/1") != std::string::npos; }));
    const std::string said = worker.err();
    const std::size_t start = said.find("http://");
    const std::string url = said.substr(start, said.find('\n', start) - start);
    EXPECT_EQ(get(url + "/health/readiness").status, 200);
    EXPECT_THAT(program.must({"control", "show"}), HasSubstr("concurrency"));

    program.must({"control", "concurrency", "q", "off"});
    EXPECT_TRUE(eventually([&] { return queue().status()->count(JobState::active) == 3; }));
    EXPECT_THAT(program.must({"control", "log"}), HasSubstr("restored"));
    EXPECT_TRUE(exits(program.run({"control", "breaker", "bank", "open"}), 2, "forced_open"));

    worker.signal(SIGTERM);
    EXPECT_TRUE(eventually([&] { return get(url + "/health/readiness").status == 503; }));
    EXPECT_EQ(get(url + "/health/liveness").status, 200);
    program.folder.write("go", "");
    EXPECT_TRUE(exits(worker.wait(), 0));
    EXPECT_EQ(program.must({"workers", "--json"}), "");
}

TEST_F(Cli, DoctorNamesWhatNeedsAnOperator) {
    program.must({"add", "q", "--data", "1"});
    EXPECT_THAT(program.must({"doctor"}), ::testing::Not(HasSubstr("warning")));
    program.run(work("exit 65"));
    program.must({"control", "rate", "bank", "5/s"});
    program.must({"pause", "q"});
    program.must({"tenant", "acme", "--pause"});
    const Process worker = program.start(work("true", {}));
    ASSERT_TRUE(eventually([&] { return !program.must({"workers", "--json"}).empty(); }));
    EXPECT_THAT(
        program.must({"doctor"}),
        ::testing::ContainsRegex(
            "warning +dead letters +jobs have failed in: q\n.*warning +pauses[^\n]*queue q, tenant acme\n"
            ".*warning +probes.*warning +controls[^\n]*bank"));
}

TEST_F(Cli, TheLogHasWhatOperatorsChangeFromTheShell) {
    program.must({"add", "q", "--data", "1"});
    program.must({"pause", "q"});
    program.must({"limit", "q", "--concurrency", "2"});
    program.must({"limit", "q"});
    program.must({"tenant", "acme", "--rate", "5/s", "--pause"});
    program.must({"cancel", "q", "1"});
    program.must({"retry", "q", "--all"});
    EXPECT_THAT(program.must({"control", "log"}),
                ::testing::MatchesRegex("[^\n]*paused queue 'q'\n[^\n]*concurrency of 2[^\n]*\n"
                                        "[^\n]*tenant 'acme': rate 5/1s, paused\n"
                                        "[^\n]*cancelled in queue 'q': job 1\n[^\n]*all 1 failed jobs\n"));
    EXPECT_TRUE(exits(program.run({"control", "breaker", "bnak", "forced_open"}), 0, "no running process"));
}

TEST_F(Cli, TheLogHasCleansSchedulesAndTiers) {
    program.must({"add", "q", "--data", "1"});
    program.must({"clean", "q"});
    program.must({"clean", "q", "--state", "waiting"});
    program.must({"schedule", "q", "daily", "--every", "24h"});
    program.must({"schedule", "q"});
    program.must({"schedule", "q", "daily", "--remove"});
    program.folder.write("tiers.yaml", "tiers: {gold: {weight: 2}}");
    program.must({"tenant", "--config", "tiers.yaml"});
    program.must({"tenant", "--remove-tier", "gold"});
    EXPECT_THAT(program.must({"control", "log"}),
                ::testing::MatchesRegex("[^\n]*cleaned queue 'q' of 1 waiting jobs\n"
                                        "[^\n]*set schedule 'daily' of queue 'q': every[^\n]*\n"
                                        "[^\n]*removed schedule 'daily'[^\n]*\n"
                                        "[^\n]*tenants of tiers.yaml\n[^\n]*removed tier 'gold'\n"));
}

TEST_F(Cli, AWorkerLogsEachControlThatItFollows) {
    program.must({"add", "q", "--data", "1"});
    program.must({"control", "rate", "old", "1/s"});
    Process worker = program.start(work("true", {}));
    const auto says = [&](std::string_view text) { return worker.err().find(text) != std::string::npos; };
    ASSERT_TRUE(eventually([&] { return says("are in force"); }));
    program.must({"control", "rate", "bank", "5/s"});
    program.must({"control", "rate", "shop", "5/s"});
    EXPECT_TRUE(eventually([&] { return says("'shop'"); }));
    EXPECT_TRUE(says("'bank'"));
    EXPECT_FALSE(says("'old'"));
}

TEST_F(Cli, TheJsonLogWrapsACommandsErrorsAndKeepsTheReasonForAFailure) {
    program.must({"add", "q", "--data", "1"});
    const ProcessEnd end =
        program.run(work("printf 'one\\n\\ntwo' >&2", {"--until-empty", "--log-format", "json"}));
    const auto record = [](const std::string& message) {
        return R"(\{"time":[^{]*"message":")" + message + R"(","source":"command","queue":"q","job":"1"\}.)";
    };
    EXPECT_THAT(end.err, ::testing::MatchesRegex(record("one") + record("two")));
    EXPECT_TRUE(
        exits(program.run({"work", "q", "--log-format", "json", "--log-level", "error", "--", "absent"}), 2,
              R"("level":"error")"));
}

TEST_F(Cli, ATraceReachesTheCommandAndTheJsonLog) {
    const std::string parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    ASSERT_TRUE(exits(program.shell("TRACEPARENT=" + parent +
                                    " holdfast add q --data 1 --tenant acme --correlation-id 'c \"1'"),
                      0));
    const ProcessEnd end = program.run(
        work("echo $TRACEPARENT $HOLDFAST_TENANT >seen; exit 65", {"--until-empty", "--log-format", "json"}));
    EXPECT_THAT(program.lines_of("seen"), ElementsAre(parent + " acme"));
    EXPECT_THAT(end.err,
                HasSubstr(R"("job":"1","tenant":"acme","correlation_id":"c \"1","trace_id":"0af7651916cd)"));
    EXPECT_THAT(end.err, ::testing::MatchesRegex("(\\{\"time\":\"[-0-9]+T[0-9:.]+Z\"[^\n]*\\}\n){2}"));
}

}  // namespace
}  // namespace holdfast::testing
