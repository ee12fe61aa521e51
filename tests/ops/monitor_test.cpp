// Probes, metrics, the live controls and trace context, in this process.

#include <holdfast/ops/controls.hpp>
#include <holdfast/ops/monitor.hpp>
#include <holdfast/ops/processes.hpp>
#include <holdfast/policy/pipeline.hpp>

#include "jobs/engine_test.hpp"
#include "support/redis_server.hpp"
#include "support/web.hpp"

namespace holdfast::testing {
namespace {

using policy::BreakerState;

constexpr const char* traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

class Monitored : public Engine {
protected:
    void TearDown() override { check(policy::set_overrides({})); }

    [[nodiscard]] bool shows(const std::string& text) const {
        return eventually(
            [&] { return get(monitor.url() + "/metrics").body.find(text) != std::string::npos; });
    }

    ops::Monitor monitor =
        ops::Monitor::start({.listen = "127.0.0.1:0", .store = client, .name = "test"}).value();
    ops::Controls controls{client, "tester"};
};
HOLDFAST_ON_EVERY_BACKEND(Monitored);

TEST_P(Monitored, ShowsItsWorkersBacklogAndDeadLetters) {
    add();
    const std::string bad = add({.tenant = "acme"});
    add({.tenant = "late", .delay = 1h});
    const Background worker(queue,
                            [&](Job& job) -> JobResult {
                                return job.id() == bad ? fail(Error::permanent("no")) : JobResult("1");
                            },
                            {.concurrency = 3});
    EXPECT_TRUE(shows(R"(holdfast_dead_letters{queue="q",tenant="acme"} 1)"));
    EXPECT_TRUE(shows(R"(holdfast_queue_jobs{queue="q",state="delayed"} 1)"));
    EXPECT_TRUE(shows("holdfast_worker_slots 3"));
    EXPECT_TRUE(shows(R"(holdfast_tenant_backlog{tenant="late"} 1)"));
    EXPECT_TRUE(shows("# TYPE process_cpu_seconds_total counter"));
    ASSERT_TRUE(eventually([&] {
        const auto all = ops::list_processes(client).value();
        return all.size() == 1 && all[0].workers.size() == 1 && all[0].workers[0].queues.at(0).runs == 2;
    }));
    const ops::ProcessRecord process = ops::list_processes(client)->at(0);
    EXPECT_EQ(process.url, monitor.url());
    EXPECT_EQ(process.workers[0].queues[0].failed, 1U);

    monitor = ops::Monitor::start({}).value();
    EXPECT_THAT(ops::list_processes(client).value(), ::testing::IsEmpty());
    EXPECT_THAT(Metrics::global().text(), ::testing::Not(HasSubstr("holdfast_dead_letters{")));
}

TEST_P(Monitored, FollowsTheControlsOnPolicies) {
    const auto pipeline_of = [](std::string tenant) {
        return policy::Pipeline::create("bank",
                                        {.breaker = policy::BreakerOptions{.tenant = std::move(tenant)}})
            .value();
    };
    const auto call = [](const policy::Pipeline& pipeline) {
        return pipeline.run({}, [](const auto&) { return Result<>(); });
    };
    const policy::Pipeline acme = pipeline_of("acme");
    const policy::Pipeline other = pipeline_of("other");

    ASSERT_TRUE(succeeds(controls.force_breaker({"bank", "acme"}, BreakerState::forced_open)));
    ASSERT_TRUE(eventually([&] { return !call(acme); }));
    EXPECT_TRUE(fails_with(call(pipeline_of("acme")), ErrorCode::circuit_open));
    EXPECT_TRUE(succeeds(call(other)));

    ASSERT_TRUE(succeeds(controls.limit_rate("bank", {{.max = 2, .window = 1h}})));
    ASSERT_TRUE(succeeds(controls.force_breaker({"bank", "acme"}, {})));
    ASSERT_TRUE(eventually([&] { return acme.breaker()->state() == BreakerState::closed; }));
    EXPECT_TRUE(succeeds(call(acme)));
    EXPECT_TRUE(succeeds(call(other)));
    EXPECT_TRUE(fails_with(call(pipeline_of("new")), ErrorCode::rate_limited));

    EXPECT_TRUE(is_invalid(controls.force_breaker({"bank"}, BreakerState::half_open), "cannot be held"));
    const auto changes = controls.read()->changes;
    ASSERT_EQ(changes.size(), 3U);
    EXPECT_EQ(changes[1].text, "rate limit of 'bank': 2/1h");
    EXPECT_EQ(changes[1].actor, "tester");
}

TEST_P(Monitored, LimitsAWorkerThatStartsLaterAndThenRestoresIt) {
    add_many(5);
    ASSERT_TRUE(succeeds(controls.limit_concurrency({.name = "q"}, 2)));
    monitor = ops::Monitor::start({.store = client}).value();
    const Background worker(queue, wait_for_stop, {.concurrency = 4});
    ASSERT_TRUE(eventually([&] { return count(JobState::active) > 0; }));
    EXPECT_EQ(count(JobState::active), 2U);
    ASSERT_TRUE(succeeds(controls.limit_concurrency({.name = "q"}, {})));
    EXPECT_TRUE(eventually([&] { return count(JobState::active) == 4; }));
    EXPECT_TRUE(fails_with(controls.limit_concurrency({ops::WorkerGroup::Kind::process, "gone"}, 1),
                           ErrorCode::not_found));
}

TEST_P(Monitored, PassesATraceFromARequestThroughJobsToARequest) {
    std::promise<http::Headers> seen;
    const auto downstream = http::Server::start({}, http::buffered([&](const http::Incoming& request) {
                                                    seen.set_value(request.headers);
                                                    return http::Response{};
                                                }))
                                .value();
    const auto front =
        http::Server::start(
            {}, http::buffered([&](const http::Incoming&) {
                return queue.add({.name = "first", .opts = {.tenant = "acme"}}).map([](auto&&) {
                    return http::Response{};
                });
            }))
            .value();
    ASSERT_EQ(
        get(front.url(), {{"traceparent", traceparent}, {"tracestate", "a=1"}, {"X-Correlation-Id", "c%201"}})
            .status,
        200);

    std::map<std::string, std::string> logged;
    set_log_sink([&](const LogRecord& record) {
        for (const LogField& field : record.fields) {
            logged.emplace(field.name, field.value);
        }
    });
    drain([&](Job& job) -> JobResult {
        if (job.name() == "first") {
            log(LogLevel::error, "hello");
            job.commit_with_result({.follow_ups = {{}}});
        } else {
            get(downstream.url());
        }
        return "1";
    });
    set_log_sink({});
    EXPECT_THAT(seen.get_future().get(),
                ::testing::IsSupersetOf<http::Header>(
                    {{"traceparent", traceparent}, {"tracestate", "a=1"}, {"X-Correlation-Id", "c%201"}}));
    EXPECT_EQ(logged, (std::map<std::string, std::string>{{"queue", "q"},
                                                          {"job", "1"},
                                                          {"tenant", "acme"},
                                                          {"correlation_id", "c 1"},
                                                          {"trace_id", "0af7651916cd43dd8448eb211c80319c"}}));
    EXPECT_TRUE(is_invalid(queue.add({.opts = {.trace = {.parent = "00-1-2-01"}}}), "not a traceparent"));
}

TEST(Probes, FailReadinessButNotLivenessInAnOutageAndWhileDraining) {
    RedisServer server;
    const Queue queue = Client::open(server.url())->queue("q");
    std::stop_source shutdown;
    const auto monitor =
        ops::Monitor::start(
            {.listen = "127.0.0.1:0", .store = queue.client(), .shutdown = shutdown.get_token()})
            .value();
    const auto probe = [&](const std::string& name) { return get(monitor.url() + "/health/" + name); };
    const Background worker(queue, succeed, {.stuck_after = 1s});
    ASSERT_TRUE(eventually(
        [&] { return Metrics::global().value("holdfast_worker_slots") == 1 && probe("readiness").ok(); }));

    server.kill();
    ASSERT_TRUE(eventually([&] { return probe("readiness").status == 503; }));
    EXPECT_THAT(probe("readiness").body, HasSubstr("waiting for the store"));
    EXPECT_FALSE(eventually([&] { return !probe("liveness").ok(); }, 1500ms));
    server.restart();
    EXPECT_TRUE(eventually([&] { return probe("readiness").ok(); }));

    shutdown.request_stop();
    EXPECT_EQ(probe("readiness").status, 503);
    EXPECT_EQ(probe("liveness").status, 200);
}

TEST(Probes, FailReadinessInAnOutageThoughNoWorkerRuns) {
    RedisServer server;
    const auto monitor =
        ops::Monitor::start({.listen = "127.0.0.1:0", .store = Client::open(server.url()).value()}).value();
    const auto is_ready = [&] { return get(monitor.url() + "/health/readiness").ok(); };
    EXPECT_TRUE(is_ready());
    server.kill();
    EXPECT_TRUE(eventually([&] { return !is_ready(); }));
    EXPECT_EQ(Metrics::global().value("holdfast_store_up"), 0);
    server.restart();
    EXPECT_TRUE(eventually(is_ready));
}

TEST(Probes, FailLivenessWhileAHandlerIgnoresItsTimeout) {
    const auto backend = make_backend("sqlite");
    const Queue queue = backend->open().queue("q");
    const auto monitor = ops::Monitor::start({.listen = "127.0.0.1:0"}).value();
    const auto liveness = [&] { return get(monitor.url() + "/health/liveness"); };
    OneShot released;
    ASSERT_TRUE(queue.add({.opts = {.timeout = 10ms}}));
    const Background worker(queue,
                            [&](Job&) {
                                released.wait(30s, {});
                                return "1";
                            },
                            {.stuck_after = 1s});
    EXPECT_TRUE(eventually([&] { return liveness().status == 503; }));
    EXPECT_THAT(liveness().body, HasSubstr("told to stop"));
    released.notify();
    EXPECT_TRUE(eventually([&] { return liveness().ok(); }));
}

}  // namespace
}  // namespace holdfast::testing
