#include "dashboard/fixture.hpp"
#include "support/temp_folder.hpp"

namespace holdfast::testing {
namespace {

struct DashboardAccess : ::testing::Test {
    static int status_with(const Site& site, http::Headers headers) {
        headers.push_back(site.credential());
        return site.send("GET", "/api/session", std::move(headers)).status;
    }

    TempFolder folder;
    Client client = Client::open(folder / "store.db").value();
    Queue queue = client.queue("q");
};

TEST_F(DashboardAccess, TheApiTakesOnlyTheWholeTokenAndOnlyInItsHeader) {
    const Site site(client);
    const std::string& token = site.dashboard.token();
    EXPECT_EQ(token.size(), 32U);
    EXPECT_NE(Site(client).dashboard.token(), token);
    EXPECT_EQ(site.dashboard.sign_in_url(), site.dashboard.url() + "#token=" + token);

    for (const std::string& wrong : {std::string("Bearer"), "Bearer " + token.substr(1),
                                     "Bearer " + token + "0", "Basic " + token, token}) {
        EXPECT_EQ(site.send("GET", "/api/queues", {{"Authorization", wrong}}).status, 401) << wrong;
    }
    EXPECT_EQ(site.send("GET", "/api/queues?token=" + token, {{"Cookie", "token=" + token}}).status, 401);
    EXPECT_EQ(site.send("GET", "/api/no-such-call", {}).status, 401);
    EXPECT_EQ(site.send("POST", "/api/queue/pause", {}, R"({"queue":"q"})").status, 401);
    EXPECT_FALSE(queue.status()->paused);
    EXPECT_EQ(site.send("GET", "/api/queues", {{"Authorization", "bearer " + token}}).status, 200);
}

TEST_F(DashboardAccess, RefusesOtherNamesAndOtherSitesEvenWithTheToken) {
    const Site site(client);
    for (const char* host : {"localhost:9", "LOCALHOST", "127.0.0.1", "[::1]:80"}) {
        EXPECT_EQ(status_with(site, {{"Host", host}}), 200) << host;
    }
    for (const char* host : {"other.example", "127.0.0.1.other.example:80", "localhost.other.example"}) {
        EXPECT_EQ(status_with(site, {{"Host", host}}), 421) << host;
        EXPECT_EQ(site.send("GET", "/", {{"Host", host}}).status, 421) << host;
    }
    EXPECT_EQ(status_with(site, {{"Host", "localhost:9"}, {"Origin", "http://localhost:9"}}), 200);
    for (const char* origin : {"http://localhost:10", "https://other.example", "null"}) {
        EXPECT_EQ(status_with(site, {{"Host", "localhost:9"}, {"Origin", origin}}), 403) << origin;
    }
}

TEST_F(DashboardAccess, APublicUrlAddsOneNameAndOneOrigin) {
    const Site site(client, {.public_url = "https://Ops.Example.com:443/jobs"});
    EXPECT_EQ(site.dashboard.url(), "https://ops.example.com/jobs/");
    EXPECT_EQ(status_with(site, {{"Host", "ops.example.com"}, {"Origin", "https://ops.example.com"}}), 200);
    // A proxy may put the upstream's address in Host.
    EXPECT_EQ(status_with(site, {{"Origin", "https://ops.example.com"}}), 200);
    EXPECT_EQ(status_with(site, {{"Origin", "https://ops.example.com:444"}}), 403);
    EXPECT_EQ(status_with(site, {{"Host", "example.com"}}), 421);
}

TEST_F(DashboardAccess, ReadOnlyRefusesEveryChange) {
    const Site site(client, {.read_only = true});
    EXPECT_EQ(site.get("session").at("read_only"), true);
    for (const char* call :
         {"queue/pause", "queue/resume", "queue/limit", "jobs/retry", "jobs/cancel", "jobs/remove",
          "dead-letters/retry", "schedules/remove", "tenants/pause", "tenants/resume", "tenants/pin",
          "controls/breaker", "controls/rate", "controls/concurrency", "controls/reconcile"}) {
        EXPECT_EQ(site.post(call, {{"queue", "q"}}, 403).at("code"), "READ_ONLY") << call;
        site.get(std::string(call) + "?queue=q", 405);
    }
    EXPECT_FALSE(queue.status()->paused);
}

TEST_F(DashboardAccess, PagesComeWithTheirRulesAndNothingElseIsServed) {
    const Site site(client);
    const http::Response page = site.send("GET", "/", {});
    EXPECT_THAT(page.body, HasSubstr("<title>Holdfast</title>"));
    for (const http::Response& reply : {page, site.send("GET", "/api/queues", {site.credential()})}) {
        EXPECT_THAT(http::find_header(reply.headers, "Content-Security-Policy").value_or(""),
                    HasSubstr("default-src 'none'; script-src 'self';"));
        EXPECT_EQ(http::find_header(reply.headers, "Cache-Control"), "no-store");
    }
    EXPECT_EQ(http::find_header(site.send("GET", "/views/job.mjs", {}).headers, "Content-Type"),
              "text/javascript; charset=utf-8");
    EXPECT_EQ(site.send("GET", "/../CMakeLists.txt", {}).status, 404);
}

TEST_F(DashboardAccess, BadInputIsNamedAndChangesNothing) {
    const Site site(client);
    const auto refusal = [&](const std::string& call) { return text_of(site.get(call, 400).at("detail")); };
    EXPECT_THAT(refusal("jobs?state=failed"), HasSubstr("'queue' is missing"));
    EXPECT_THAT(refusal("jobs?queue=q&state=lost"), HasSubstr("lost"));
    EXPECT_THAT(refusal("jobs?queue=q&state=failed&limit=201"), HasSubstr("from 1 to 200"));
    EXPECT_THAT(refusal("charts?range=1y"), HasSubstr("5m, 1h or 24h"));
    EXPECT_THAT(
        text_of(site.post("dead-letters/retry", {{"queue", "q"}, {"tennant", "a"}}, 400).at("detail")),
        HasSubstr("'tennant' is not a parameter"));
    site.post("dead-letters/retry", {{"queue", "q"}, {"tenant", nullptr}}, 400);
    site.post("dead-letters/retry", {{"queue", "q"}, {"tenant", ""}}, 400);
    site.post("dead-letters/retry?tenant=a", {{"queue", "q"}}, 400);
    site.post("jobs/retry", {{"queue", "q"}, {"ids", "1"}}, 400);
    site.post("queue/limit", {{"queue", "q"}, {"concurrency", 2}, {"rate", 5}, {"window", "0"}}, 400);
    EXPECT_EQ(queue.status()->concurrency, 0U);
    EXPECT_EQ(site.send("POST", "/api/queue/pause", {site.credential()}, "{").status, 400);

    EXPECT_TRUE(is_invalid(Dashboard::start(client, {.token = "short"}), "the token's length"));
    EXPECT_TRUE(is_invalid(Dashboard::start(client, {.token = "two words are not a token"}), "one word"));
    EXPECT_TRUE(is_invalid(Dashboard::start(client, {.public_url = "ops.example.com"}), "the public URL"));
}

}  // namespace
}  // namespace holdfast::testing
