// How long the calls behind each page of the dashboard take with a million jobs, on both stores.
// An argument sets another number of jobs.

#include <algorithm>

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include <holdfast/dashboard/dashboard.hpp>
#include <holdfast/holdfast.hpp>
#include <holdfast/http/client.hpp>
#include <holdfast/http/problem.hpp>

#include "bench/support/report.hpp"
#include "core/text.hpp"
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

void time_pages(Report& report, std::string_view store, const std::string& url, std::size_t jobs) {
    const Client client = Client::open(url).value();
    fill_store(client, jobs);
    const Dashboard dashboard = Dashboard::start(client, {.listen = "127.0.0.1:0"}).value();
    const http::Client web = http::Client::create({.proxy = ""}).value();

    // Each call goes on from the cursor of the one before, as paging does.
    const auto time_call = [&](std::string_view page, const std::string& call) {
        double slowest = 0;
        std::string after;
        for (int round = 0; round < calls_each; ++round) {
            const http::Request request{.url = fmt::format("{}api/{}{}", dashboard.url(), call, after),
                                        .headers = {{"Authorization", "Bearer " + dashboard.token()}}};
            std::string body;
            slowest = std::max(slowest, seconds_for([&] {
                                   body = web.send(request).and_then(http::expect_success).value().body;
                               }));
            const boost::json::value answer = boost::json::parse(body);
            const boost::json::value* next = answer.as_object().if_contains("next");
            after = next && next->is_string() ? "&after=" + http::header_text(next->get_string()) : "";
        }
        report.at_most(fmt::format("{}: {}", store, page), 1000 * slowest, 200, "ms");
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

}  // namespace
}  // namespace holdfast::bench

int main(int count, char** words) {
    using namespace holdfast;
    return bench::measure("The dashboard's API: the slowest of 20 calls", [&](bench::Report& report) {
        const std::size_t jobs = count > 1 ? parse_number<std::size_t>(words[1]).value() : 1'000'000;
        const testing::TempFolder folder;
        bench::time_pages(report, "embedded", folder / "store.db", jobs);
        const testing::RedisServer redis;
        bench::time_pages(report, "Redis", redis.url(), jobs);
    });
}
