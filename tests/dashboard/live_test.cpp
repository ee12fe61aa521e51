#include <numeric>

#include <holdfast/jobs/tenants.hpp>
#include <holdfast/ops/monitor.hpp>

#include "dashboard/fixture.hpp"
#include "support/redis_server.hpp"

namespace holdfast::testing {
namespace {

using DashboardLive = DashboardApi;

std::int64_t charted(const Site& site, const std::string& call, std::string_view figure) {
    const auto values = each<std::int64_t>(site.get(call).at("points"), figure);
    return std::reduce(values.begin(), values.end());
}

TEST_P(DashboardLive, ChartsCountEveryJobAlthoughEachIsRemovedAsItEnds) {
    // More than the queue's events reach back over.
    std::vector<JobSpec> jobs(6000);
    std::fill_n(jobs.begin(), 40, JobSpec{.data = "\"no\""});
    ASSERT_TRUE(queue.add_bulk(jobs));
    drain(fail_as_told, {.concurrency = 100, .keep_completed = {.count = 0}, .keep_failed = {.count = 0}});
    ASSERT_EQ(queue.status()->total(), 0U);

    EXPECT_TRUE(eventually([&] { return charted(site, "charts?queue=q", "completed") == 5960; }));
    for (const char* call : {"charts?queue=q", "charts?queue=q&range=1h", "charts?range=24h"}) {
        EXPECT_EQ(charted(site, call, "completed"), 5960) << call;
        EXPECT_EQ(charted(site, call, "failed"), 40) << call;
    }
    EXPECT_EQ(charted(Site(client), "charts", "completed"), 0)
        << "what came before the dashboard is no burst";
}

TEST_P(DashboardLive, ShowsTheBacklogAndAWaitThatLeavesOutTheDelay) {
    const Client timed = backend->open_on_manual_clock({.prefix = "timed"});
    const Queue slow = timed.queue("slow");
    ASSERT_TRUE(slow.add({.opts = {.delay = 1h}}));
    ASSERT_TRUE(slow.add({.opts = {.delay = 1h + 1s}}));
    ASSERT_TRUE(slow.add({.opts = {.delay = 9h}}));
    backend->advance(1h + 6s);
    const Background worker(slow, wait_for_stop, {.grace = 0s});
    ASSERT_TRUE(eventually([&] { return slow.status()->count(JobState::active) == 1; }));

    const Site watching(timed);
    const Json point = watching.get("charts?queue=slow").at("points").at(0);
    EXPECT_EQ(point.at("wait"), 5000);
    EXPECT_EQ(Json({point.at("waiting"), point.at("active"), point.at("delayed")}), Json({1, 1, 1}));
    EXPECT_EQ(watching.get("queues").at("queues").at(0).at("counts").at("delayed"), 1);
}

TEST_P(DashboardLive, ABackoffIsNoWait) {
    const Client timed = backend->open_on_manual_clock({.prefix = "timed"});
    const Queue flaky = timed.queue("flaky");
    ASSERT_TRUE(flaky.add({.opts = {.attempts = 2, .backoff = {.delay = 1h}}}));
    ASSERT_TRUE(flaky.add({.opts = {.delay = 30min}}));
    const Background worker(flaky,
                            [](Job& job) -> JobResult {
                                return job.id() == "1" ? fail(Error::transient("no")) : wait_for_stop(job);
                            },
                            {.grace = 0s});
    ASSERT_TRUE(eventually([&] { return flaky.get("1")->error.has_value(); }));
    backend->advance(1h + 2s);
    ASSERT_TRUE(eventually([&] { return flaky.get("1")->state == JobState::waiting; }));
    EXPECT_EQ(Site(timed).get("queues").at("queues").at(0).at("wait"), 2000);
}

TEST_P(DashboardLive, FindsTheWaitOfATenantThatIsNotAtTheFront) {
    const Client timed = backend->open_on_manual_clock({.prefix = "timed"});
    const Queue shared = timed.queue("shared");
    ASSERT_TRUE(shared.add({.opts = {.tenant = "zeta"}}));
    backend->advance(1min);
    for (const std::string tenant : {"", "a", "b", "c", "d", "e", "f", "g", "h", "i"}) {
        ASSERT_TRUE(shared.add({.opts = {.tenant = tenant}}));
    }
    const Site watching(timed);
    EXPECT_TRUE(eventually([&] { return watching.get("queues").at("queues").at(0).at("wait") == 60'000; }));
}

TEST_P(DashboardLive, SteersQueuesSchedulesAndTenants) {
    site.post("queue/pause", {{"queue", "q"}});
    site.post("queue/limit", {{"queue", "q"}, {"concurrency", 4}, {"rate", 9}, {"window", "1m"}});
    EXPECT_EQ(queue.status().value(), (QueueStatus{.paused = true, .concurrency = 4, .rate = {9, 1min}}));
    site.post("queue/resume", {{"queue", "q"}});
    EXPECT_EQ(site.get("queue?queue=q").at("paused"), false);

    for (int number = 1000; number < 1205; ++number) {
        ASSERT_TRUE(
            client.queue(number < 1100 ? "a" : "b").set_schedule(std::to_string(number), {.every = 1h}, {}));
    }
    site.post("schedules/remove", {{"queue", "b"}, {"id", "1204"}});
    std::vector<std::string> schedules;
    for (const Json& page : Site(client).pages("schedules?")) {
        std::ranges::copy(each(page.at("schedules"), "id"), std::back_inserter(schedules));
    }
    EXPECT_EQ(schedules.size(), 204U);
    EXPECT_EQ(schedules.back(), "1203");

    const Tenants tenants(client);
    ASSERT_TRUE(tenants.set("acme", {.rate = QueueRate{.max = 50}}));
    add({.tenant = "zeta"});
    site.post("tenants/pause", {{"tenant", "acme"}});
    site.post("tenants/pin", {{"tenant", "acme"}, {"limit", 7}});
    EXPECT_EQ(tenants.status("acme")->rate.max, 7U);
    EXPECT_THAT(each<bool>(site.get("tenants").at("tenants"), "paused"), ElementsAre(true, false));
    site.post("tenants/pin", {{"tenant", "acme"}, {"limit", "off"}});
    site.post("tenants/resume", {{"tenant", "acme"}});
    EXPECT_EQ(tenants.status("acme")->rate.max, 50U);
    EXPECT_EQ(site.get("tenants?tenant=zeta").at("tenants").at(0).at("backlog"), 1);
    EXPECT_EQ(changes().size(), 8U);
}

TEST_P(DashboardLive, ControlsReachARunningWorkerWhoseRunsAreCharted) {
    site.post("controls/breaker", {{"dependency", "pay"}, {"state", "forced_open"}});
    site.post("controls/rate", {{"dependency", "pay"}, {"max", 5}, {"window", "2s"}});
    const auto monitor = ops::Monitor::start({.store = client, .name = "mailer"}).value();
    add_many(3);
    const Background worker(queue, succeed, {.concurrency = 8});
    const auto reported = [&](std::string_view pointer) {
        boost::json::error_code missing;
        const Json all = site.get("workers");
        const Json* found = all.find_pointer(pointer, missing);
        return found ? *found : Json();
    };
    ASSERT_TRUE(eventually([&] { return reported("/processes/0/name") == "mailer"; }));
    site.post("controls/concurrency", {{"process", reported("/processes/0/id")}, {"max", 2}});
    EXPECT_TRUE(eventually([&] { return reported("/processes/0/workers/0/slots") == 2; }));
    EXPECT_TRUE(eventually([&] {
        const Json chart = site.get("charts?range=24h");
        return std::ranges::any_of(chart.at("points").as_array(),
                                   [](const Json& point) { return point.at("run").is_number(); });
    }));

    EXPECT_EQ(site.get("controls").at("controls").at("rates").at(0).at("window_ms"), 2000);
    site.post("controls/breaker", {{"dependency", "pay"}, {"state", "closed"}}, 400);
    site.post("controls/concurrency", {{"max", 1}}, 400);
    site.post("controls/breaker", {{"dependency", "pay"}, {"state", "off"}});
    site.post("controls/rate", {{"dependency", "pay"}, {"max", "off"}});
    const Json controls = site.get("controls").at("controls");
    EXPECT_TRUE(controls.at("breakers").as_array().empty() && controls.at("rates").as_array().empty());
    EXPECT_EQ(each(controls.at("changes"), "actor"), std::vector<std::string>(5, "dashboard"));
}

TEST_P(DashboardLive, StartsOnlyAReconcilerThatExists) {
    site.post("controls/reconcile", {{"dependency", "pay"}}, 404);
    const Queue reconciler = client.queue("reconcile-pay");
    ASSERT_TRUE(reconciler.set_schedule("reconcile", {.every = 1h}, {.name = "reconcile"}));
    EXPECT_TRUE(
        eventually([&] { return site.get("controls").at("reconcilers") == boost::json::array{"pay"}; }));
    const JobRecord started =
        reconciler.get(text_of(site.post("controls/reconcile", {{"dependency", "pay"}}).at("id"))).value();
    EXPECT_EQ(started.name + started.data, R"(reconcile{"now":true})");
    EXPECT_THAT(changes(), ElementsAre("started the reconciliation of 'pay'"));
}

TEST_P(DashboardLive, ShowsATransferWithItsChunks) {
    const Program program(backend->url());
    const Process copy = start_slow_copy(program);
    Json transfers;
    ASSERT_TRUE(eventually([&] {
        transfers = site.get("transfers").at("transfers");
        return serialize(transfers).find(">.") != std::string::npos;
    })) << copy.err();
    EXPECT_THAT(each(transfers, "state"), ElementsAre("running"));
    EXPECT_THAT(each(transfers.at(0).at("in_flight"), "chunks"), ElementsAre(::testing::SizeIs(64)));
}

HOLDFAST_ON_BOTH_STORES(DashboardLive);

TEST(DashboardOutage, SaysThatTheStoreIsDownKeepsItsFiguresAndRecovers) {
    RedisServer redis;
    const Client client = Client::open(redis.url(), {.timeout = 500ms}).value();
    ASSERT_TRUE(client.queue("q").add({}));
    const Site site(client);
    const auto is_down = [&] { return site.get("session").at("store_error").is_string(); };
    ASSERT_TRUE(eventually([&] { return !is_down(); }));

    redis.kill();
    EXPECT_TRUE(eventually(is_down));
    EXPECT_THAT(each(site.get("queues").at("queues"), "name"), ElementsAre("q"));
    EXPECT_THAT(text_of(site.get("queue?queue=q", 503).at("detail")),
                HasSubstr(std::to_string(redis.port())));
    redis.restart();
    EXPECT_TRUE(eventually([&] { return !is_down(); }));
    site.get("queue?queue=q");
}

}  // namespace
}  // namespace holdfast::testing
