// What the embedded store costs with a long backlog, with many waiting coroutines, for a commit, and when
// idle. `bench-embedded WORD` runs only that part.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include <holdfast/holdfast.hpp>

#include "bench/support/contestants.hpp"
#include "bench/support/report.hpp"
#include "core/file.hpp"
#include "support/process.hpp"

namespace holdfast::bench {
namespace {

using namespace std::chrono_literals;

constexpr int jobs = 100'000;
constexpr int rounds = 3;

void work_off_a_backlog(Report& report) {
    const testing::TempFolder folder;
    std::ignore =
        run(holdfast_side(folder / "long.db"), {.name = "add", .count = 1'000'000 + (rounds * jobs)});
    std::vector<double> shares;
    double peak = 0;
    for (int round = 0; round < rounds; ++round) {
        const testing::TempFolder fresh;
        std::ignore = run(holdfast_side(fresh / "short.db"), {.name = "add", .count = jobs});
        const Run usual =
            run(holdfast_side(fresh / "short.db"), {.name = "work", .count = jobs, .concurrency = 100});
        const Run behind =
            run(holdfast_side(folder / "long.db"), {.name = "work", .count = jobs, .concurrency = 100});
        shares.push_back(100 * usual.seconds / behind.seconds);
        peak = std::max(peak, behind.peak_mebibytes);
    }
    report.at_least("with 1,000,000 waiting: share of the usual rate", median(shares), 80, "%");
    report.at_most("with 1,000,000 waiting: the worker's peak memory", peak, 50, "MiB");
}

void wait_in_coroutines(Report& report) {
    const testing::TempFolder folder;
    std::ignore = run(holdfast_side(folder / "jobs.db"), {.name = "add", .count = 10'000});
    const Run waited =
        run(holdfast_side(folder / "jobs.db"), {.name = "wait", .count = 10'000, .concurrency = 10'000});
    report.at_most("10,000 coroutines that each wait 1 s", waited.seconds, 2, "s");
    report.at_most("10,000 coroutines: threads", waited.threads, 8);
}

/// Overwrites pages in turn and syncs each, which is the least that a commit can cost.
double bare_syncs_per_second(const std::string& path, int count) {
    const FileDescriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    const std::string page(4096, 'x');
    const auto require = [](bool succeeded) {
        if (!succeeded) {
            throw BadResult(system_error("writing a page", errno));
        }
    };
    const auto write_page = [&](int number) {
        require(::pwrite(file.get(), page.data(), page.size(), number * std::ssize(page)) ==
                std::ssize(page));
    };
    for (int number = 0; number < count; ++number) {
        write_page(number);
    }
    require(::fsync(file.get()) == 0);
    return count / seconds_for([&] {
               for (int number = 0; number < count; ++number) {
                   write_page(number);
                   require(::fdatasync(file.get()) == 0);
               }
           });
}

/// A caller that waits for each commit before it makes the next is bound by the disk.
void commit_one_at_a_time(Report& /*report*/) {
    constexpr int commits = 5500;
    std::vector<double> bare;
    std::vector<double> adds;
    std::vector<double> runs;
    std::vector<double> steps;
    for (int round = 0; round < rounds; ++round) {
        const testing::TempFolder folder;
        const Side side = holdfast_side(folder / "jobs.db");
        bare.push_back(bare_syncs_per_second(folder / "bare", commits));
        adds.push_back(commits / run(side, {.name = "add-singly", .count = commits}).seconds);
        runs.push_back(commits / run(side, {.name = "work", .count = commits}).seconds);
        // Each of these jobs makes ten checkpoints, and ends.
        std::ignore = run(side, {.name = "add", .count = commits / 11});
        steps.push_back(commits / run(side, {.name = "step", .count = commits / 11}).seconds);
    }
    Report::note("one page written and synced, with no store", median(bare), "/s");
    Report::note("one at a time: adds", median(adds), "/s");
    Report::note("one at a time: jobs run", median(runs), "/s");
    Report::note("one at a time: checkpoints", median(steps), "/s");
}

void stand_idle(Report& report) {
    const testing::TempFolder folder;
    const Queue queue = Client::open(folder / "jobs.db").value().queue("q0");
    const auto worker = start(holdfast_side(folder / "jobs.db"), {.name = "stamp", .concurrency = 100});
    std::vector<double> pickups;
    for (int round = 0; round <= 100; ++round) {
        const auto before = std::chrono::steady_clock::now().time_since_epoch().count();
        const auto began = std::stoll(queue.wait_for_result(queue.add({}).value(), 10s).value());
        // The first job waits for the worker to start.
        if (round > 0) {
            pickups.push_back(static_cast<double>(began - before) / 1e6);
        }
        std::this_thread::sleep_for(23ms);
    }
    report.at_most("from another process's add to the handler: worst of 100", std::ranges::max(pickups), 20,
                   "ms");
    Report::note("from another process's add to the handler: median", median(pickups), "ms");

    const auto used = testing::process_cpu_time(worker->pid());
    const double seconds = seconds_for([] { std::this_thread::sleep_for(5s); });
    const std::chrono::duration<double> idling = testing::process_cpu_time(worker->pid()) - used;
    report.at_most("an idle worker's share of a core", 100 * idling.count() / seconds, 1, "%");
}

}  // namespace
}  // namespace holdfast::bench

int main(int count, char** words) {
    using namespace holdfast::bench;
    return measure("The embedded store", [&](Report& report) {
        for (const auto& [name, part] : {std::pair{"backlog", &work_off_a_backlog},
                                         {"coroutines", &wait_in_coroutines},
                                         {"commits", &commit_one_at_a_time},
                                         {"idle", &stand_idle}}) {
            if (count < 2 || std::string_view(name) == words[1]) {
                part(report);
            }
        }
    });
}
