// `status`, `jobs` and `clean` on a million completed jobs, beside BullMQ on the same Redis data.
// An argument sets another number of jobs, a multiple of 50,000. Ten million take 5 GB of memory.

#include <future>

#include <sqlite3.h>

#include <holdfast/holdfast.hpp>

#include "bench/support/script.hpp"
#include "support/redis_server.hpp"

namespace holdfast::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t fill_step = 1000;

void complete_jobs(const std::string& store, std::size_t count) {
    const Queue queue = Client::open(store).value().queue("q");
    const std::vector<JobSpec> jobs(count, {.data = fmt::format(R"({{"pad":"{:090}"}})", 0)});
    std::ignore = queue.add_bulk(jobs).value();
    const auto handler = [](Job& /*job*/) -> JobResult { return "true"; };
    std::ignore = Worker(queue, handler, {.concurrency = 100}).run_until_empty().value();
}

/// Runs a few jobs, and copies their rows.
void fill_sqlite(const std::string& path, std::size_t jobs) {
    complete_jobs(path, fill_step);
    sqlite3* opened = nullptr;
    sqlite3_open(path.c_str(), &opened);
    const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database(opened, sqlite3_close);
    const auto run = [&](const std::string& sql) {
        if (sqlite3_exec(opened, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
            throw std::runtime_error(sqlite3_errmsg(opened));
        }
    };
    run("PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY; BEGIN;"
        "CREATE TEMP TABLE some_jobs AS SELECT * FROM jobs; CREATE TEMP TABLE some_states AS SELECT * FROM "
        "states");
    for (std::size_t count = fill_step; count < jobs; count += fill_step) {
        run(fmt::format(
            "UPDATE some_jobs SET key = key + {0}; UPDATE some_states SET key = key + {0}, rank = rank + {0};"
            "INSERT INTO jobs SELECT * FROM some_jobs; INSERT INTO states SELECT * FROM some_states;"
            "UPDATE queues SET last_job = last_job + {0}, back = back + {0}, completed = completed + {0}",
            fill_step));
    }
    run("COMMIT; PRAGMA journal_mode = WAL");
}

/// Runs one job, and copies it. The first fifth of the copies finished ten days ago, the next nine, and so
/// on.
void fill_redis(const testing::RedisServer& redis, std::size_t jobs) {
    complete_jobs(redis.url(), 1);
    constexpr std::string_view copy = R"(
        redis.call("HSET", "bull:q:1", "finishedOn", ARGV[3])
        for id = tonumber(ARGV[1]), tonumber(ARGV[2]) do
          if id > 1 then redis.call("COPY", "bull:q:1", "bull:q:" .. id) end
          redis.call("ZADD", "bull:q:completed", ARGV[3], id)
        end)";
    const auto start =
        std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch()) - 240h;
    // Backwards, so that the original ends up with its own time.
    for (std::size_t last = jobs; last > 0; last -= fill_step) {
        const Duration finished = start + std::chrono::days{5 * (last - 1) / jobs} + Duration{last / 100};
        redis.call({"EVAL", copy, "0", std::to_string(last - fill_step + 1), std::to_string(last),
                    std::to_string(finished.count())});
    }
}

/// Calls a second for `status`, and jobs a second for the others.
struct Rates {
    double status = 0;
    double list = 0;
    double clean = 0;
};

double status_rate(const std::string& command, std::size_t jobs) {
    return 3 / script_seconds(fmt::format("{0}; {0}; {0}", command), fmt::format(R"("completed":{})", jobs));
}

double rate_for(std::size_t jobs, const std::string& script) {
    return static_cast<double>(jobs) / script_seconds(script, std::to_string(jobs));
}

Rates read_with_holdfast(const std::string& program, std::size_t jobs) {
    return {
        .status = status_rate(program + " status q --json", jobs),
        .list = rate_for(jobs / 5, fmt::format("{} jobs q --json --limit {} | wc -l", program, jobs / 5))};
}

struct Sides {
    Rates sqlite;
    Rates redis;
    Rates bullmq;
};

/// Holdfast lists a fifth of the jobs. It cleans all in SQLite; in Redis, each side cleans a fifth.
Sides time_sides(std::size_t jobs) {
    const testing::TempFolder folder;
    const testing::RedisServer redis;
    auto filling = std::async(std::launch::async, [&] { fill_redis(redis, jobs); });
    fill_sqlite(folder / "store.db", jobs);
    filling.get();

    const std::string on_file = holdfast_on(folder / "store.db");
    const std::string on_redis = holdfast_on(redis.url());
    const std::string peer = bullmq_on(redis.port(), "q");
    const std::size_t listed_by_peer = std::min<std::size_t>(jobs / 5, 200'000);
    Sides sides{.sqlite = read_with_holdfast(on_file, jobs),
                .redis = read_with_holdfast(on_redis, jobs),
                .bullmq = {.status = status_rate(peer + " status", jobs),
                           .list = rate_for(listed_by_peer,
                                            fmt::format("{} jobs {} | wc -l", peer, listed_by_peer))}};
    Report::note(fmt::format("Redis: finding the queues among {} jobs", jobs),
                 script_seconds(on_redis + " status", "q"), "s");
    sides.sqlite.clean = rate_for(jobs, on_file + " clean q");
    sides.redis.clean = rate_for(jobs / 5, on_redis + " clean q --older-than 228h");
    const std::string unlinks = redis.info("cmdstat_unlink");
    Report::note("  Redis' own time in UNLINK, for each job cleaned",
                 5 * std::stod(unlinks.substr(unlinks.find("usec=") + 5)) / static_cast<double>(jobs), "µs");
    sides.bullmq.clean = rate_for(jobs / 5, peer + " clean 204");
    return sides;
}

void compare_backlogs(Report& report, std::size_t jobs) {
    const Sides tenth = time_sides(jobs / 10);
    const Sides all = time_sides(jobs);
    for (const auto& [store, side] :
         {std::pair("SQLite", &Sides::sqlite), std::pair("Redis", &Sides::redis)}) {
        report.ratio(fmt::format("{}: status", store), (all.*side).status, "BullMQ", all.bullmq.status, 2);
        for (const auto& [command, rate] :
             {std::pair("jobs --json", &Rates::list), std::pair("clean", &Rates::clean)}) {
            report.ratio(fmt::format("{}: {}", store, command), all.*side.*rate, "BullMQ", all.bullmq.*rate,
                         2);
            report.at_most("  its time, over that of a tenth as many",
                           10 * (tenth.*side.*rate) / (all.*side.*rate), 12);
        }
    }
}

}  // namespace
}  // namespace holdfast::bench

int main(int count, char** words) {
    using namespace holdfast;
    return bench::measure("The program on a large queue", [&](bench::Report& report) {
        bench::compare_backlogs(report, count > 1 ? parse_number<std::size_t>(words[1]).value() : 1'000'000);
    });
}
