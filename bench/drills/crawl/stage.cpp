#include "bench/drills/crawl/stage.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>
#include <sqlite3.h>

namespace holdfast::bench {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

/// Keeps every other writer out of the file for as long as the result lives.
std::shared_ptr<sqlite3> lock_out_writers(const std::string& path) {
    sqlite3* opened = nullptr;
    sqlite3_open(path.c_str(), &opened);
    std::shared_ptr<sqlite3> database(opened, sqlite3_close);
    for (const Deadline end = Deadline::after(30s);
         sqlite3_exec(opened, "begin immediate", nullptr, nullptr, nullptr) != SQLITE_OK;) {
        check(end.expired() ? fail(Error::timed_out("the store could not be locked")) : Result<>());
    }
    return database;
}

}  // namespace

Stage::Stage(Report& report, bool embedded, std::size_t tenants, std::size_t files_each)
    : report_(report),
      redis_(embedded ? nullptr
                      : std::make_unique<testing::RedisServer>(
                            Words{"--appendonly", "yes", "--appendfsync", "always"})),
      postgres_(embedded ? nullptr : std::make_unique<testing::PostgresServer>(Words{"fsync=on"})),
      rig_(tenants, files_each, embedded ? "" : redis_->url(), embedded ? "" : postgres_->url()),
      files_(tenants * files_each) {}

void Stage::await(const std::string& what, const std::function<bool()>& condition) {
    for (const Deadline end = Deadline::after(2min); !condition(); std::this_thread::sleep_for(20ms)) {
        check(end.expired() ? fail(Error::timed_out("waited in vain for " + what)) : Result<>());
    }
}

void Stage::await_share(double share) const {
    const auto wanted = static_cast<std::size_t>(share * static_cast<double>(files_));
    await(fmt::format("{} files", wanted), [&] { return rig_.downloaded() >= wanted; });
}

bool Stage::mid_crawl() const {
    const std::size_t downloaded = rig_.downloaded();
    return downloaded > 0 && downloaded < files_;
}

void Stage::outage(std::chrono::seconds length) {
    std::shared_ptr<sqlite3> lock;
    if (redis_) {
        redis_->kill();
    } else {
        lock = lock_out_writers(rig_.store());
    }
    std::this_thread::sleep_for(500ms);  // Jobs that were claimed before it go on.
    const std::size_t before = rig_.downloaded();
    std::this_thread::sleep_for(length - 500ms);
    const bool felt = mid_crawl() && rig_.downloaded() == before;
    lock.reset();
    if (redis_) {
        redis_->restart();
    }
    exactly(fmt::format("{} for {} s, which stopped the crawl midway",
                        redis_ ? "Redis killed" : "store locked", length.count()),
            felt ? 1 : 0, 1);
    Report::note(
        "  until it went on",
        seconds_for([&] { await("the crawl to go on", [&] { return rig_.downloaded() > before; }); }), "s");
}

void Stage::exactly(std::string_view what, std::size_t figure, std::size_t target) {
    const auto row = figure > target ? &Report::at_most : &Report::at_least;
    (report_.*row)(what, static_cast<double>(figure), static_cast<double>(target), "");
}

void Stage::report_catalog(std::size_t threats) {
    const auto planted = rig_.planted();
    const auto cataloged = rig_.cataloged();
    Words right;
    std::ranges::set_intersection(planted, cataloged, std::back_inserter(right));
    exactly("planted threats in the catalog", right.size(), std::max(threats, planted.size()));
    none("findings that are repeated, stale or false", cataloged.size() - right.size());
    const QueueStatus status = rig_.queue().status().value();
    none("jobs failed or unfinished", status.total() - status.count(JobState::completed));
}

}  // namespace holdfast::bench
