// One worker meets a storm of 429s, one of 503s, an outage and a SIGTERM. Then the files change.

#include <algorithm>
#include <csignal>
#include <thread>

#include <fmt/core.h>

#include "bench/drills/crawl/stage.hpp"
#include "core/wait.hpp"

namespace holdfast::bench {
namespace {

using namespace std::chrono_literals;

/// What the kernel says of the workers, one after another, sampled every 5 ms.
struct Footprint {
    long kib = 0;
    long threads = 0;
    std::chrono::duration<double> busy{};
    std::chrono::duration<double> lived{};

    [[nodiscard]] std::jthread watch(pid_t pid) {
        return std::jthread([this, pid](const std::stop_token& stop) {
            const SteadyTime start = std::chrono::steady_clock::now();
            const auto earlier = *this;
            try {
                while (sleep_unless_stopped(5ms, stop)) {
                    kib = std::max(kib, testing::process_status(pid, "VmHWM"));
                    threads = std::max(threads, testing::process_status(pid, "Threads"));
                    busy = std::max<decltype(busy)>(busy, earlier.busy + testing::process_cpu_time(pid));
                    lived = earlier.lived + (std::chrono::steady_clock::now() - start);
                }
            } catch (const std::exception&) {
                return;  // The process has ended.
            }
        });
    }
};

void storm(Stage& stage, int status, std::size_t replies, int seconds) {
    const std::size_t before = stage.rig().log().with_status(status);
    stage.rig().admin("POST", "chaos",
                      fmt::format(R"({{"statusCode":{},"burstCount":{},"retryAfterSeconds":{}}})", status,
                                  replies, seconds));
    const auto sent = [&] { return stage.rig().log().with_status(status) - before; };
    Stage::await("the storm to pass", [&] { return sent() >= replies; });
    stage.exactly(fmt::format("{}s sent mid-crawl, with Retry-After: {}", status, seconds),
                  stage.mid_crawl() ? sent() : 0, replies);
}

void report_throttling(Report& report, Stage& stage, const testing::CrawlLog& log) {
    const std::vector<JobRecord> jobs = stage.rig().completed();
    stage.exactly("jobs that completed on their first attempt",
                  static_cast<std::size_t>(std::ranges::count(jobs, 1U, &JobRecord::attempts_made)), 5025);
    const auto cooldowns = log.cooldowns();
    report.at_least("cooldowns", static_cast<double>(cooldowns.size()), 2);
    // Only jobs that already held a slot may ask, and they do so at once.
    using Cooldown = testing::CrawlLog::Cooldown;
    report.at_most("  most requests of a tenant within one",
                   static_cast<double>(std::ranges::max(cooldowns, {}, &Cooldown::requests).requests),
                   testing::CrawlRig::concurrency - 1);
    report.at_most("  the latest of them, after its start",
                   std::ranges::max(cooldowns, {}, &Cooldown::latest).latest /
                       std::chrono::duration<double, std::milli>{1},
                   50, "ms");
}

void crawl_again(Stage& stage) {
    stage.rig().admin("POST", "changes?count=30");
    stage.rig().start();
    stage.none("second crawl: exit status", static_cast<std::size_t>(stage.rig().worker()->wait().status));
    const testing::CrawlLog log = stage.rig().log();
    stage.exactly("files downloaded: 150 edited, 150 new, 150 deleted", log.files(), 300);
    stage.exactly("other requests: one listing for each tenant", log.size() - log.files(), 5);
    stage.report_catalog(1);
}

}  // namespace

void small_crawl(Report& report, bool embedded) {
    Stage stage(report, embedded, 5, 1000);
    Footprint footprint;
    stage.rig().start();
    auto worker = stage.rig().worker();
    std::jthread watcher = footprint.watch(worker->pid());

    stage.await_share(0.1);
    storm(stage, 429, 25, 3);
    stage.await_share(0.25);
    storm(stage, 503, 15, 5);
    stage.await_share(0.4);
    stage.outage(4s);
    stage.await_share(0.6);
    worker->signal(SIGTERM);
    const bool clean_exit = worker->wait().status == 0;
    stage.exactly("SIGTERM mid-crawl, with a clean exit", clean_exit && stage.mid_crawl() ? 1 : 0, 1);
    watcher = {};

    worker = stage.rig().worker();
    watcher = footprint.watch(worker->pid());
    stage.none("its successor's exit status", static_cast<std::size_t>(worker->wait().status));
    watcher = {};

    const testing::CrawlLog log = stage.rig().log();
    stage.exactly("files scanned", log.files(), stage.files());
    stage.none("files scanned twice", log.rescans().size());
    stage.report_catalog(150);
    report_throttling(report, stage, log);
    report.at_most("worker: peak resident memory", static_cast<double>(footprint.kib) * 1024 / 1e6, 25, "MB");
    report.at_most("worker: peak threads", static_cast<double>(footprint.threads), 11);
    report.at_most("worker: share of one core", 100 * footprint.busy / footprint.lived, 15, "%");
    Report::note("  processor time", footprint.busy.count(), "s");
    Report::note("  over", footprint.lived.count(), "s");
    crawl_again(stage);
}

}  // namespace holdfast::bench
