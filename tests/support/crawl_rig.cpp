#include "support/crawl_rig.hpp"

#include <sqlite3.h>

#include <holdfast/http/problem.hpp>
#include <holdfast/postgres/pool.hpp>

#include "core/text.hpp"
#include "support/eventually.hpp"

namespace holdfast::testing {

CrawlRig::CrawlRig(std::size_t tenants, std::size_t files_each, std::string store, std::string catalog)
    : store_(store.empty() ? folder_ / "jobs.db" : std::move(store)),
      catalog_(catalog.empty() ? folder_ / "catalog.db" : std::move(catalog)),
      mock_({HOLDFAST_BINARY_DIR "/bin/mock-drive", "127.0.0.1:0", std::to_string(tenants),
             std::to_string(files_each)}) {
    if (!eventually([&] { return mock_.err().ends_with('\n'); }) || !mock_.err().starts_with("http://")) {
        throw std::runtime_error("the mock drive did not start: " + mock_.err());
    }
    url_ = trim(mock_.err());
}

std::unique_ptr<Process> CrawlRig::crawler(const std::string& verb, const std::string& listen) const {
    const std::string program = HOLDFAST_BINARY_DIR "/bin/drive-crawl";
    return std::make_unique<Process>(std::vector{program, verb, url_, store_, catalog_, listen},
                                     ProcessOptions{.environment = {{"no_proxy", "*"}}});
}

void CrawlRig::start() {
    started_ = std::chrono::system_clock::now();
    if (const ProcessEnd end = crawler("start", "")->wait(); end.status != 0) {
        throw std::runtime_error("the crawl did not start: " + end.err);
    }
}

std::unique_ptr<Process> CrawlRig::worker(const std::string& listen) const {
    return crawler("work", listen);
}

std::string CrawlRig::admin(const std::string& method, const std::string& path,
                            const std::string& body) const {
    return web_.send({.method = method, .url = url_ + "/mock-admin/" + path, .body = body})
        .and_then(http::expect_success)
        .value()
        .body;
}

std::multiset<std::string> CrawlRig::planted() const {
    const std::string text = admin("GET", "planted");
    const auto lines = split(text, '\n');
    return {lines.begin(), lines.end() - 1};
}

std::multiset<std::string> CrawlRig::cataloged() const {
    const char* sql = "select tenant || ' ' || file || ' ' || threat from scans where threat is not null";
    std::multiset<std::string> found;
    if (catalog_.starts_with("postgres")) {
        const postgres::Rows rows = postgres::Pool::open(catalog_).value().query(sql).value();
        for (const postgres::Row& row : rows) {
            found.insert(row.text(0));
        }
        return found;
    }
    sqlite3* opened = nullptr;
    sqlite3_open(catalog_.c_str(), &opened);
    const std::shared_ptr<sqlite3> database(opened, sqlite3_close);
    const auto take = [](void* set, int, char** values, char**) {
        static_cast<std::multiset<std::string>*>(set)->emplace(values[0]);
        return 0;
    };
    if (sqlite3_exec(opened, sql, take, &found, nullptr) != SQLITE_OK) {
        throw std::runtime_error(sqlite3_errmsg(opened));
    }
    return found;
}

std::vector<JobRecord> CrawlRig::completed() const {
    std::vector<JobRecord> jobs;
    check(queue().for_each({.state = JobState::completed, .limit = 1000, .brief = true},
                           [&](const JobRecord& job) {
                               jobs.push_back(job);
                               return true;
                           }));
    return jobs;
}

}  // namespace holdfast::testing
