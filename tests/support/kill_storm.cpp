#include "support/kill_storm.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <thread>

#include <holdfast/jobs/client.hpp>

#include "support/eventually.hpp"

namespace holdfast::testing {

KillStormOutcome run_kill_storm(const Program& program, const KillStorm& storm) {
    program.must({"add", "storm", "--from", "-"}, numbered_lines(storm.jobs));
    const Queue queue = Client::open(program.store).value().queue("storm");
    const auto completed = [&] {
        return static_cast<int>(queue.status().value().count(JobState::completed));
    };
    // A kill says nothing about the job that it interrupts, so the crash budget is put out of reach.
    const auto work = [&](int round) {
        return std::vector<std::string>{"work",
                                        "storm",
                                        "-j",
                                        std::to_string(storm.concurrency),
                                        "--until-empty",
                                        "--lease",
                                        "300ms",
                                        "--max-crashes",
                                        "1000",
                                        "--",
                                        "sh",
                                        "-c",
                                        "echo $0 $HOLDFAST_JOB_ID >> log",
                                        std::to_string(round)};
    };
    std::mt19937_64 random(storm.seed);
    KillStormOutcome outcome;
    for (int round = 0; round < storm.kills; ++round) {
        Process worker = program.start(work(round));
        // One kill in five comes during start-up and recovery. The others are spread over the jobs.
        if (random() % 5 != 0) {
            std::ignore = eventually(
                [&] { return completed() > round * storm.jobs / (storm.kills + 1) || !worker.running(); });
        }
        std::this_thread::sleep_for(std::chrono::microseconds{random() % 10'000});
        outcome.kills += worker.kill().status == 137 ? 1 : 0;
    }
    program.must(work(storm.kills));

    std::map<std::string, std::string> last_worker;
    std::map<std::string, int> repeats_by_worker;
    for (const std::string& line : program.lines_of("log")) {
        std::string& worker = last_worker[line.substr(line.find(' '))];
        if (!worker.empty()) {
            ++outcome.repeats;
            outcome.most_repeats_for_a_kill =
                std::max(outcome.most_repeats_for_a_kill, ++repeats_by_worker[worker]);
        }
        worker = line.substr(0, line.find(' '));
    }
    outcome.never_ran = storm.jobs - static_cast<int>(last_worker.size());
    outcome.not_completed = storm.jobs - completed();
    return outcome;
}

}  // namespace holdfast::testing
