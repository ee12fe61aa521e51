// Four workers meet random 500s, twenty kills, a long outage and a freeze.

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "bench/drills/crawl/stage.hpp"

namespace holdfast::bench {
namespace {

using namespace std::chrono_literals;
using testing::LogTime;

constexpr std::size_t kills = 20;

LogTime log_time() {
    return std::chrono::system_clock::now();
}

/// A fault, and the rescans that are put down to it.
struct Blow {
    LogTime start;
    LogTime end = log_time();
    std::size_t rescans = 0;

    [[nodiscard]] LogTime::duration distance(LogTime time) const {
        return std::max({start - time, time - end, {}});
    }
};

/// How many jobs are still active that were claimed in the second up to `time`.
std::size_t still_held(const Queue& queue, LogTime time) {
    const auto jobs = queue.list({.state = JobState::active, .limit = 1000, .brief = true}).value();
    return static_cast<std::size_t>(std::ranges::count_if(jobs, [&](const JobRecord& job) {
        return job.started_at > time - 1s && job.started_at <= time + 20ms;
    }));
}

/// Stops a worker that holds jobs for longer than its lease, and then lets it go on as if nothing had
/// happened.
Blow freeze(Stage& stage, const testing::Process& worker, bool embedded) {
    const Queue queue = stage.rig().queue();
    LogTime start;
    bool mid_crawl = false;
    Stage::await("a worker to hold jobs", [&] {
        worker.signal(SIGCONT);
        std::this_thread::sleep_for(50ms);
        worker.signal(SIGSTOP);
        start = log_time();
        mid_crawl = stage.mid_crawl();
        std::this_thread::sleep_for(200ms);
        // One that is frozen within a SQLite transaction stops all the others, and so loses no job to them.
        const std::size_t before = stage.rig().downloaded();
        std::this_thread::sleep_for(100ms);
        const bool blocks_all = embedded && mid_crawl && stage.rig().downloaded() == before;
        return still_held(queue, start) > 0 && !blocks_all;
    });
    const double seconds = seconds_for([&] {
        Stage::await("the frozen worker's jobs to be taken", [&] { return still_held(queue, start) == 0; });
    });
    std::this_thread::sleep_for(1s);
    worker.signal(SIGCONT);
    stage.exactly("worker frozen mid-crawl until its jobs were taken", mid_crawl ? 1 : 0, 1);
    Report::note("  which took", seconds, "s");
    return {.start = start};
}

/// A rescan belongs to the fault nearest to the download that it repeats.
void report_rescans(Report& report, const testing::CrawlLog& log, std::vector<Blow> blows,
                    const Blow& outage) {
    std::size_t unexplained = 0;
    for (const auto& rescan : log.rescans()) {
        const auto distance = [&](const Blow& blow) { return blow.distance(rescan.before); };
        Blow& nearest = *std::ranges::min_element(blows, {}, distance);
        ++(distance(nearest) < std::min<LogTime::duration>(1s, distance(outage)) ? nearest.rescans
                                                                                 : unexplained);
    }
    Report::note("files scanned again", static_cast<double>(log.rescans().size()));
    report.at_most("  most for one kill or freeze",
                   static_cast<double>(std::ranges::max(blows, {}, &Blow::rescans).rescans),
                   testing::CrawlRig::concurrency);
    report.at_most("  for the outage, or for no fault", static_cast<double>(unexplained), 0);
}

}  // namespace

void large_crawl(Report& report, bool embedded, std::size_t percent) {
    Stage stage(report, embedded, 500, 10 * percent);
    testing::CrawlRig& rig = stage.rig();
    const LogTime start = log_time();
    rig.admin("POST", "chaos/random?errorRate=0.10&statusCode=500");
    rig.start();
    std::array workers{rig.worker(), rig.worker(), rig.worker(), rig.worker()};

    std::vector<Blow> blows;
    std::size_t killed = 0;
    for (std::size_t turn = 0; turn < kills; ++turn) {
        stage.await_share(0.03 * static_cast<double>(turn + 1));
        // The first worker is spared, as only one that has been in touch for a whole lease recovers jobs.
        auto& victim = workers.at(1 + (turn % (workers.size() - 1)));
        const LogTime time = log_time();
        killed += victim->kill().status == 128 + SIGKILL && stage.mid_crawl() ? 1U : 0U;
        blows.push_back({.start = time});
        victim = rig.worker();
    }
    stage.exactly("workers killed mid-crawl with -9", killed, kills);

    stage.await_share(0.68);
    const LogTime outage_start = log_time();
    stage.outage(std::chrono::seconds{40 * percent / 100});
    const Blow outage{.start = outage_start};
    stage.await_share(0.76);
    blows.push_back(freeze(stage, *workers.front(), embedded));
    stage.none("workers that ended badly",
               static_cast<std::size_t>(std::ranges::count_if(
                   workers, [](auto& worker) { return worker->wait(10min).status != 0; })));
    Report::note("the crawl took", std::chrono::duration<double>(log_time() - start).count(), "s");

    const testing::CrawlLog log = rig.log();
    report.at_least("requests answered with 500",
                    100.0 * static_cast<double>(log.with_status(500)) / static_cast<double>(log.size()), 9.5,
                    "%");
    stage.exactly("files scanned", log.files(), stage.files());
    stage.report_catalog(stage.files() * 2 / 100);
    report_rescans(report, log, blows, outage);
}

}  // namespace holdfast::bench
