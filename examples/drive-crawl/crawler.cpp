// Scans every file in every tenant's drive for threats, and catalogs what it finds.
//
// Each job makes one request. Nothing here retries, sleeps, counts or recovers: the queue does that.

#include <iostream>

#include <holdfast/holdfast.hpp>
#include <holdfast/http/client.hpp>
#include <holdfast/http/problem.hpp>
#include <holdfast/json.hpp>
#include <holdfast/ops/monitor.hpp>

#include "catalog.hpp"

namespace {

using namespace holdfast;
using namespace std::chrono_literals;
using nlohmann::json;

/// A little under what the service allows this licence. Throttling halves the rate, which then grows back.
Tier tier(std::uint32_t weight, std::uint32_t per_second) {
    return {.weight = weight, .rate = {.max = per_second}, .adaptive = {.floor = per_second / 4}};
}

JobSpec job_for(const std::string& tenant, std::string name, const json& data) {
    return {.name = std::move(name),
            .data = data.dump(),
            .opts = {.tenant = tenant,
                     .attempts = 12,
                     .backoff = {.kind = Backoff::Kind::exponential, .delay = 100ms, .jitter = 0.5},
                     .timeout = 30s,
                     .idempotent = true}};
}

/// The job gets its tenant's cursor: the link to the next page, or to the changes since the last crawl.
JobSpec listing_for(const std::string& tenant) {
    JobSpec job = job_for(tenant, "list", json::object());
    job.opts.partition = {.space = "drives", .key = tenant};
    return job;
}

std::optional<std::string> find_threat(const std::string& content) {
    const std::size_t start = content.find("HARMLESS-TEST-THREAT-");
    return start == std::string::npos
               ? std::nullopt
               : std::optional(content.substr(start, content.find(' ', start) - start));
}

struct Crawler {
    std::string service;
    Catalog catalog;
    http::Client web = http::Client::create().value();

    /// A 429 or 503 is `throttled`: a job that fails so holds its tenant on every worker, and uses no
    /// attempt.
    [[nodiscard]] Result<http::Response> get(std::string url, std::stop_token stop = {}) const {
        return web.send({.url = std::move(url), .stop = std::move(stop)}).and_then(http::expect_success);
    }

    void start(const Queue& queue) const {
        TenantConfig config{.tiers = {{"e5", tier(5, 400)},
                                      {"e3", tier(4, 320)},
                                      {"standard", tier(3, 240)},
                                      {"basic", tier(2, 160)},
                                      {"free", tier(1, 100)}}};
        std::vector<JobSpec> listings;
        const json tenants = json::parse(get(service + "/tenants").value().body);
        for (const json& tenant : tenants.at("value")) {
            config.tenants[tenant.at("id")] = {.tier = tenant.at("licence")};
            listings.push_back(listing_for(tenant.at("id")));
        }
        check(Tenants(queue.client()).apply(config));
        std::cout << "crawling " << queue.add_bulk(listings).value().size() << " drives\n";
    }

    /// The page's jobs and the cursor past it are stored together, so a crash neither skips nor repeats a
    /// file.
    JobResult list(Job& job) const {
        const std::string& tenant = job.options().tenant;
        const std::string link = job.cursor().value_or(service + "/drives/" + tenant + "/root/delta");
        const json page = json::parse(get(link, job.abort_token()).value().body);
        const bool more = page.contains("@odata.nextLink");

        Commit next{.cursor = page.at(more ? "@odata.nextLink" : "@odata.deltaLink").get<std::string>()};
        for (const json& file : page.at("value")) {
            next.follow_ups.push_back({.job = job_for(tenant, "scan", file)});
        }
        if (more) {
            next.follow_ups.push_back({.job = listing_for(tenant)});
        }
        job.commit_with_result(std::move(next));
        return "";
    }

    /// A crash may run this twice, which the catalog does not mind.
    JobResult scan(Job& job, const json& file) const {
        Scan seen{.tenant = job.options().tenant, .file = file.at("id"), .version = file.at("version")};
        if (!file.contains("deleted")) {
            const auto content = get(service + "/drives/" + seen.tenant + "/items/" + seen.file + "/content",
                                     job.abort_token());
            // A file may have been deleted since it was listed.
            if (content || content.error().code != ErrorCode::not_found) {
                seen.threat = find_threat(content.value().body);
            }
        }
        // A clean later version withdraws an earlier one's finding.
        if (seen.threat || seen.version > 1) {
            check(catalog(seen));
        }
        return "";
    }

    [[nodiscard]] WorkSummary work(const Queue& queue, const std::string& listen) const {
        const Shutdown shutdown = shutdown_on_signals();
        std::optional<ops::Monitor> monitor;
        if (!listen.empty()) {
            monitor =
                ops::Monitor::start({.listen = listen, .store = queue.client(), .shutdown = shutdown.begin})
                    .value();
        }
        Router router;
        router.on("list", std::bind_front(&Crawler::list, this));
        router.on("scan", typed<json>(std::bind_front(&Crawler::scan, this)));
        Worker worker(queue, router, {.concurrency = 5, .keep_completed = {.count = 10'000}});
        return worker.run_until_empty(shutdown).value();
    }
};

}  // namespace

int main(int count, char** words) try {
    const std::vector<std::string> arguments(words, words + count);
    if (count < 5 || count > 6 || (arguments[1] != "start" && arguments[1] != "work")) {
        std::cerr << "usage: drive-crawl start|work SERVICE-URL STORE CATALOG [LISTEN]\n";
        return 2;
    }
    const Queue queue = Client::open(arguments[3]).value().queue("crawl");
    const Crawler crawler{.service = arguments[2], .catalog = open_catalog(arguments[4])};
    if (arguments[1] == "start") {
        crawler.start(queue);
        return 0;
    }
    const WorkSummary summary = crawler.work(queue, count == 6 ? arguments[5] : "");
    std::cout << summary.completed << " jobs completed, " << summary.failed << " failed\n";
    return summary.failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << "drive-crawl: " << error.what() << '\n';
    return 1;
}
