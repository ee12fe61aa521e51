// How long the calls behind each page of the dashboard take with a million jobs, on both stores, and beside
// Bull Board's on the same Redis data.
// An argument sets another number of jobs.

#include <algorithm>
#include <map>

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include <holdfast/dashboard/dashboard.hpp>
#include <holdfast/holdfast.hpp>
#include <holdfast/http/client.hpp>
#include <holdfast/http/problem.hpp>

#include "bench/support/report.hpp"
#include "core/text.hpp"
#include "support/eventually.hpp"
#include "support/redis_server.hpp"

namespace holdfast::bench {
namespace {

using namespace std::chrono_literals;

constexpr int calls_each = 20;

/// One in a hundred belongs to one of 200 tenants, and every other one fails.
void add_orders(const Queue& queue, std::size_t count) {
    std::vector<JobSpec> jobs;
    for (std::size_t number = 0; number < count; ++number) {
        jobs.push_back(
            {.name = number % 2 == 0 ? "charge" : "refund",
             .data = fmt::format(R"({{"order":{0},"email":"user{0}@example.com","cents":1999}})", number),
             .opts = {.tenant = number % 101 == 0 ? fmt::format("tenant-{}", number / 101 % 200) : ""}});
        if (jobs.size() == 10'000 || number + 1 == count) {
            std::ignore = queue.add_bulk(std::exchange(jobs, {})).value();
        }
    }
}

/// A fifth each are completed and failed, and the rest wait, among them a flow of one in a hundred.
void fill_store(const Client& client, std::size_t jobs) {
    const Queue queue = client.queue("orders");
    add_orders(queue, jobs / 5 * 2);
    const auto handler = [](Job& job) -> JobResult {
        return job.name() == "charge" ? JobResult("1")
                                      : fail(Error::permanent("HTTP 503 for order " + job.id()));
    };
    std::ignore = Worker(queue, handler, {.concurrency = 500}).run_until_empty().value();
    add_orders(queue, jobs - (jobs / 5 * 2) - (jobs / 100));
    std::ignore =
        queue.add_flow({.job = {.opts = {.id = "root"}}, .children = std::vector<Flow>(jobs / 100)}).value();
    for (int number = 0; number < 50; ++number) {
        std::ignore =
            client.queue(fmt::format("small-{}", number)).set_schedule("hourly", {.every = 1h}, {}).value();
    }
}

/// The seconds that each of 20 GETs takes. With `paging`, each goes on from the cursor of the one before.
std::vector<double> time_gets(const std::string& url, const std::string& token, bool paging) {
    const http::Client web = http::Client::create({.max_body_bytes = 64 << 20, .proxy = ""}).value();
    std::vector<double> times(calls_each);
    std::string after;
    for (double& seconds : times) {
        const http::Request request{.url = url + after, .headers = {{"Authorization", "Bearer " + token}}};
        std::string body;
        seconds = seconds_for([&] { body = web.send(request).and_then(http::expect_success).value().body; });
        const boost::json::value answer = boost::json::parse(body);
        const boost::json::value* next = answer.as_object().if_contains("next");
        after = paging && next && next->is_string() ? "&after=" + http::header_text(next->get_string()) : "";
    }
    return times;
}

Dashboard serve(const Client& client) {
    return Dashboard::start(client, {.listen = "127.0.0.1:0"}).value();
}

void time_pages(Report& report, std::string_view store, const Client& client, std::size_t jobs) {
    const Dashboard dashboard = serve(client);
    const auto time_call = [&](std::string_view page, const std::string& call) {
        const auto times = time_gets(dashboard.url() + "api/" + call, dashboard.token(), true);
        report.at_most(fmt::format("{}: {}, at worst", store, page), 1000 * std::ranges::max(times), 200,
                       "ms");
    };
    time_call("queues", "queues?");
    time_call("charts", "charts?");
    time_call("one queue", "queue?queue=orders");
    time_call("waiting jobs", "jobs?queue=orders&state=waiting");
    time_call("completed jobs", "jobs?queue=orders&state=completed");
    time_call("a tenant's waiting jobs", "jobs?queue=orders&state=waiting&tenant=tenant-7");
    time_call("a tenant's failed jobs", "jobs?queue=orders&state=failed&tenant=tenant-7");
    time_call("a step of a search", "jobs?queue=orders&state=waiting&search=nobody");
    time_call("one job", fmt::format("job?queue=orders&text=true&id={}", jobs / 4 * 3));
    time_call("a wide flow", "flow?queue=orders&id=root&root=true");
    time_call("a step of dead letters", "dead-letters?queue=orders");
    for (const std::string page : {"tenants", "workers", "schedules", "transfers", "controls"}) {
        time_call(page, page + "?");
    }
}

struct Stores {
    testing::TempFolder folder;
    testing::RedisServer redis;
    std::map<std::string, Client> clients{{"SQLite", Client::open(folder / "store.db").value()},
                                          {"Redis", Client::open(redis.url()).value()}};
};

/// The overview, a page of ten jobs in `state`, which is Bull Board's default, and the job `id`.
void compare_pages(Report& report, std::string_view scene, const Stores& stores, const std::string& state,
                   std::size_t id) {
    std::vector<std::string> command = stores.clients.at("Redis").queues().value();
    command.insert(command.begin(), {"node", HOLDFAST_SOURCE_DIR "/bench/peers/bull-board.mjs",
                                     std::to_string(stores.redis.port())});
    const testing::Process board(command, {.folder = HOLDFAST_SOURCE_DIR "/build/node"});
    if (!testing::eventually([&] { return board.out().ends_with('\n'); })) {
        throw std::runtime_error("Bull Board did not start: " + board.err());
    }
    const auto compare = [&](std::string_view page, const std::string& our_call,
                             const std::string& their_call) {
        const double theirs =
            median(time_gets(fmt::format("{}api/{}", trim(board.out()), their_call), "", false));
        for (const auto& [store, client] : stores.clients) {
            const Dashboard dashboard = serve(client);
            const double ours =
                median(time_gets(dashboard.url() + "api/" + our_call, dashboard.token(), false));
            report.ratio(fmt::format("{}, {}: {}", store, scene, page), 1 / ours, "Bull Board", 1 / theirs,
                         2);
        }
    };
    compare("the queues", "queues", "queues");
    compare("ten jobs", "jobs?queue=orders&limit=10&state=" + state,
            "queues?activeQueue=orders&page=1&jobsPerPage=10&status=" + state);
    compare("one job", fmt::format("job?queue=orders&id={}", id), fmt::format("queues/orders/{}", id));
}

void time_many_jobs(Report& report, std::size_t jobs) {
    const Stores stores;
    for (const auto& [store, client] : stores.clients) {
        fill_store(client, jobs);
        time_pages(report, store, client, jobs);
    }
    compare_pages(report, "many jobs", stores, "completed", jobs / 4 * 3);
}

void time_many_queues(Report& report) {
    const Stores stores;
    for (const auto& [store, client] : stores.clients) {
        add_orders(client.queue("orders"), 100);
        for (int number = 1; number < 1000; ++number) {
            std::ignore = client.queue(fmt::format("small-{}", number)).add({}).value();
        }
    }
    compare_pages(report, "1,000 queues", stores, "waiting", 2);
}

void time_large_payloads(Report& report) {
    const Stores stores;
    const std::vector<JobSpec> jobs(20,
                                    {.data = fmt::format(R"({{"pad":"{}"}})", std::string(1 << 20, 'x'))});
    for (const auto& [store, client] : stores.clients) {
        std::ignore = client.queue("orders").add_bulk(jobs).value();
    }
    compare_pages(report, "1 MiB payloads", stores, "waiting", 2);
}

}  // namespace
}  // namespace holdfast::bench

int main(int count, char** words) {
    using namespace holdfast;
    return bench::measure("The dashboard's API, over 20 calls each", [&](bench::Report& report) {
        bench::time_many_jobs(report, count > 1 ? parse_number<std::size_t>(words[1]).value() : 1'000'000);
        bench::time_many_queues(report);
        bench::time_large_payloads(report);
    });
}
