// Outages of a real Redis, at their full length and on default settings.

#include <fmt/core.h>

#include "bench/support/report.hpp"
#include "support/eventually.hpp"
#include "support/load.hpp"
#include "support/node_peer.hpp"
#include "support/program.hpp"
#include "support/redis_server.hpp"

namespace holdfast::bench {
namespace {

using namespace std::chrono_literals;

testing::RedisServer durable_redis() {
    return testing::RedisServer({"--appendonly", "yes", "--appendfsync", "always"});
}

void require(bool condition, const char* what) {
    if (!condition) {
        throw std::runtime_error(what);
    }
}

void crash_under_load(Report& report, std::chrono::seconds outage) {
    testing::RedisServer redis = durable_redis();
    testing::Load load(Client::open(redis.url()).value().queue("q"), {.concurrency = 20});
    require(load.goes_on(5000), "the load did not start");
    redis.kill();
    std::this_thread::sleep_for(outage);
    redis.restart();
    const double resumed = seconds_for([&] { require(load.goes_on(1), "work did not resume"); });
    require(load.goes_on(5000), "work did not go on");
    const testing::Load::Outcome outcome = load.finish();
    const std::string crash = fmt::format("killed for {} s: ", outage.count());
    report.at_most(fmt::format("{}jobs lost, of {} acknowledged", crash, outcome.acknowledged),
                   static_cast<double>(outcome.lost), 0);
    report.at_most(crash + "handlers repeated", static_cast<double>(outcome.repeats), 0);
    report.at_most(crash + "until work resumes", resumed, 1, "s");
}

void kill_a_worker(Report& report) {
    const testing::RedisServer redis;
    const testing::Program program(redis.url());
    testing::Process victim = program.start({"work", "q", "--", "sh", "-c", "touch begun; sleep 60"});
    program.must({"add", "q", "--data", "{}"});
    require(testing::eventually([&] { return program.folder.has("begun"); }), "the job did not start");
    const testing::Process heir = program.start({"work", "q", "--", "touch", "taken"});
    // The worst moment is just after the claim, when the lease is whole and the other worker is new.
    const double seconds = seconds_for([&] {
        victim.kill(), std::ignore = testing::eventually([&] { return program.folder.has("taken"); });
    });
    report.at_most("until another worker has a killed worker's job", seconds, 12, "s");
}

void outlast_an_outage_beside(Report& report, const std::string& package) {
    testing::RedisServer redis = durable_redis();
    const testing::Program program(redis.url());
    program.must({"add", "q", "--data", "{}"});
    testing::Process ours = program.start({"work", "q", "--until-empty", "--", "sh", "-c",
                                           "echo >> runs; until [ -e go ]; do sleep 0.1; done"});
    require(testing::eventually([&] { return program.folder.has("runs"); }), "the job did not start");
    // Its check for stalled jobs marks ours as it starts, and comes again 30 s later: here, just after the
    // outage.
    testing::NodePeer theirs(package, redis.port(), R"(
        let runs = 0;
        await work(async () => ++runs).waitUntilReady();
        signal('ready');
        await sleep(36000);
        return runs;
    )");
    require(testing::eventually([&] { return theirs.has_signalled("ready"); }), "BullMQ did not start");
    std::this_thread::sleep_for(15s);
    redis.kill();
    std::this_thread::sleep_for(15s);
    redis.restart();
    const int their_runs = std::stoi(theirs.result());
    program.folder.write("go", "");
    require(ours.wait().status == 0, "the worker failed");
    report.at_most(
        fmt::format("runs of a long job, over 15 s down beside BullMQ {}", package == "bullmq" ? 6 : 5),
        their_runs + static_cast<double>(program.lines_of("runs").size()), 1);
}

}  // namespace
}  // namespace holdfast::bench

int main() {
    using namespace holdfast::bench;
    holdfast::set_log_level(holdfast::LogLevel::error);
    return measure("Outages of Redis", [](Report& report) {
        crash_under_load(report, 4s);
        crash_under_load(report, 40s);
        kill_a_worker(report);
        outlast_an_outage_beside(report, "bullmq5");
        outlast_an_outage_beside(report, "bullmq");
    });
}
