// `kill -9` at random moments, on real workers that run real commands.

#include <algorithm>

#include "bench/support/report.hpp"
#include "support/eventually.hpp"
#include "support/kill_storm.hpp"
#include "support/seed.hpp"

namespace holdfast::bench {
namespace {

/// Seconds from a worker's death until another runs its job: one that is started then, or one that was
/// waiting.
double time_recovery(bool already_running) {
    const testing::Program program;
    program.must({"add", "q", "--data", "{}"});
    testing::Process victim = program.start({"work", "q", "--", "sh", "-c", "touch begun; sleep 60"});
    const std::vector<std::string> heir{"work", "q", "--until-empty", "--", "touch", "taken"};
    if (!testing::eventually([&] { return program.folder.has("begun"); })) {
        throw std::runtime_error("the job did not start");
    }
    const auto take_over = [&](const testing::Process& /*worker*/) {
        std::ignore = testing::eventually([&] { return program.folder.has("taken"); });
    };
    if (!already_running) {
        return seconds_for([&] { victim.kill(), take_over(program.start(heir)); });
    }
    const testing::Process waiting = program.start(heir);
    std::this_thread::sleep_for(Duration{300});
    return seconds_for([&] { victim.kill(), take_over(waiting); });
}

void drill(Report& report) {
    const testing::KillStorm storm{
        .jobs = 20'000, .kills = 200, .concurrency = 8, .seed = testing::test_seed(200)};
    const testing::KillStormOutcome outcome = run_kill_storm(testing::Program(), storm);
    report.at_least("kills over 20,000 jobs", outcome.kills, storm.kills);
    report.at_most("jobs that never ran", outcome.never_ran, 0);
    report.at_most("jobs that did not complete", outcome.not_completed, 0);
    report.at_most("most jobs repeated for one kill, at concurrency 8", outcome.most_repeats_for_a_kill,
                   storm.concurrency);
    Report::note("jobs repeated in all", outcome.repeats);

    for (const bool already_running : {false, true}) {
        double worst = 0;
        for (int round = 0; round < 10; ++round) {
            worst = std::max(worst, time_recovery(already_running));
        }
        report.at_most(already_running ? "until a running worker has the job: worst of 10"
                                       : "until a new worker has the job: worst of 10",
                       worst, 1, "s");
    }
}

}  // namespace
}  // namespace holdfast::bench

int main() {
    return holdfast::bench::measure("Killed workers", holdfast::bench::drill);
}
