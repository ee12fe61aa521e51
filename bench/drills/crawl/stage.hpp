#pragma once

#include <memory>

#include "bench/support/report.hpp"
#include "support/crawl_rig.hpp"
#include "support/postgres_server.hpp"
#include "support/redis_server.hpp"

namespace holdfast::bench {

/// The crawl, with servers that sync every write, and what both scenarios do to it and ask of it.
class Stage {
public:
    Stage(Report& report, bool embedded, std::size_t tenants, std::size_t files_each);

    [[nodiscard]] testing::CrawlRig& rig() { return rig_; }
    [[nodiscard]] std::size_t files() const { return files_; }

    /// Asks 50 times a second, and throws if it is not so within two minutes.
    static void await(const std::string& what, const std::function<bool()>& condition);
    void await_share(double share) const;
    /// Whether some files have been downloaded, and some have not.
    [[nodiscard]] bool mid_crawl() const;
    /// Kills Redis for so long, or holds SQLite's write lock, and reports that the crawl stood still
    /// meanwhile.
    void outage(std::chrono::seconds length);

    void exactly(std::string_view what, std::size_t figure, std::size_t target);
    void none(std::string_view what, std::size_t figure) {
        report_.at_most(what, static_cast<double>(figure), 0);
    }
    /// Compares the catalog with what the mock has planted.
    void report_catalog(std::size_t threats);

private:
    Report& report_;
    std::unique_ptr<testing::RedisServer> redis_;
    std::unique_ptr<testing::PostgresServer> postgres_;
    testing::CrawlRig rig_;
    std::size_t files_;
};

void small_crawl(Report& report, bool embedded);
void large_crawl(Report& report, bool embedded, std::size_t percent);

}  // namespace holdfast::bench
