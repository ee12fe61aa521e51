#include <csignal>

#include <holdfast/jobs/tenants.hpp>

#include "support/crawl_rig.hpp"
#include "support/eventually.hpp"
#include "support/expect.hpp"
#include "support/postgres_server.hpp"
#include "support/redis_server.hpp"
#include "support/web.hpp"

namespace holdfast::testing {
namespace {

using namespace std::chrono_literals;

/// One tenant, whose 250 files fill two pages.
void crawl_twice(CrawlRig& rig) {
    rig.admin("POST", "chaos", R"({"statusCode":429,"burstCount":1,"retryAfterSeconds":1,"skip":20})");
    rig.admin("POST", "chaos", R"({"statusCode":500,"burstCount":2,"skip":40})");
    rig.start();
    EXPECT_EQ(Tenants(rig.queue().client()).status("tenant-0").value().rate.max, 400);
    const std::string listen = "127.0.0.1:" + std::to_string(free_port());
    const auto first = rig.worker(listen);
    ASSERT_TRUE(eventually([&] { return rig.downloaded() > 10; })) << first->err();
    EXPECT_THAT(get("http://" + listen + "/metrics").body, ::testing::HasSubstr("holdfast_"));
    first->signal(SIGTERM);
    ASSERT_EQ(first->wait().status, 0) << first->err();
    ASSERT_EQ(rig.worker()->wait().status, 0);

    const CrawlLog log = rig.log();
    EXPECT_EQ(log.files(), 250);
    EXPECT_THAT(log.rescans(), ::testing::IsEmpty());
    EXPECT_EQ(log.with_status(429), 1);
    EXPECT_EQ(log.with_status(500), 2);
    EXPECT_EQ(rig.planted().size(), 8);
    EXPECT_EQ(rig.cataloged(), rig.planted());
    std::uint32_t attempts = 0;
    for (const JobRecord& job : rig.completed()) {
        attempts += job.attempts_made;
    }
    EXPECT_EQ(attempts, 252 + 2) << "only the two 500s use attempts";

    // The edits and the deletions each withdraw a finding.
    rig.admin("POST", "changes?count=30");
    rig.start();
    ASSERT_EQ(rig.worker()->wait().status, 0);
    EXPECT_EQ(rig.log().size(), 1 + 30 + 30);
    EXPECT_EQ(rig.cataloged(), rig.planted());
}

TEST(DriveCrawl, FindsEachThreatOnceOnSqlite) {
    CrawlRig rig(1, 250);
    crawl_twice(rig);
}

TEST(DriveCrawl, FindsEachThreatOnceOnRedisAndPostgres) {
    const RedisServer redis;
    const PostgresServer postgres;
    CrawlRig rig(1, 250, redis.url(), postgres.url());
    crawl_twice(rig);
}

TEST(DriveCrawl, TheLogShowsRescansAndBrokenCooldowns) {
    const CrawlLog log(
        "1000000 200 0 /drives/a/items/1/content\n"
        "2000000 429 3 /drives/a/items/2/content\n"
        "2500000 200 0 /drives/b/items/1/content\n"
        "4000000 200 0 /drives/a/items/1/content\n"
        "5000000 200 0 /drives/a/items/2/content\n",
        {});
    EXPECT_EQ(log.files(), 3);
    ASSERT_EQ(log.rescans().size(), 1);
    EXPECT_EQ(log.rescans()[0].again, LogTime{4s});
    ASSERT_EQ(log.cooldowns().size(), 1);
    EXPECT_EQ(log.cooldowns()[0].requests, 1);
    EXPECT_EQ(log.cooldowns()[0].latest, 2s);
}

}  // namespace
}  // namespace holdfast::testing
