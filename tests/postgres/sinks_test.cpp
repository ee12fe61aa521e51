#include <holdfast/core/health.hpp>
#include <holdfast/core/trace.hpp>
#include <holdfast/jobs/tenants.hpp>
#include <holdfast/jobs/worker.hpp>

#include "postgres/fixture.hpp"
#include "support/redis_server.hpp"

namespace holdfast::testing {
namespace {

class Sinks : public PostgresTest {
protected:
    const Trace trace{.parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01",
                      .correlation_id = "c-1"};
    const std::string payload = "{\"b\": 1.50,\n \"a\":\"é\"}";

    static bool is_stranded() {
        const auto troubles = health_troubles();
        return troubles.size() == 1 && troubles[0].reason == "the relay cannot reach the destination of 't'";
    }

    void publish_traced() const {
        const TraceScope scope(trace);
        publish({.topic = "mail", .key = "user 7", .name = "welcome", .payload = payload, .tenant = "acme"});
    }
};

TEST_F(Sinks, AQueueGetsOneJobHoweverOftenItsEventComes) {
    const TempFolder folder;
    const RedisServer redis;
    for (const std::string& url : {folder / "jobs.db", redis.url()}) {
        const Client client = Client::open(url).value();
        const auto sink = postgres::queue_sink(client, {.attempts = 3});
        publish_traced();
        execute("insert into things select event_id from holdfast.outbox");
        const auto deliver_again = [&] {
            execute(
                "insert into holdfast.outbox (topic, payload, event_id) select 'mail', '2', name::uuid from "
                "things");
            EXPECT_EQ(drain(pool, *sink).delivered, 1U);
        };
        drain(pool, *sink);
        deliver_again();

        int runs = 0;
        const auto handler = [&](Job& job) -> Result<std::string> {
            ++runs;
            EXPECT_EQ(job.name(), "welcome");
            EXPECT_EQ(job.data(), payload);
            EXPECT_EQ(job.options().tenant, "acme");
            EXPECT_EQ(job.options().trace, trace);
            EXPECT_EQ(job.options().attempts, 3U);
            return "null";
        };
        Worker(client.queue("mail"), handler, {.keep_completed = {.count = 0}}).run_until_empty().value();
        deliver_again();
        Worker(client.queue("mail"), handler).run_until_empty().value();
        EXPECT_EQ(runs, 1) << url;
        execute("delete from things");
    }
}

TEST_F(Sinks, AQueueSetsAsideOnlyWhatIsNoValidJob) {
    const TempFolder folder;
    const Client client = Client::open(folder / "jobs.db", {.max_payload_bytes = 10}).value();
    publish({.topic = "no:queue"});
    publish({.topic = "q", .key = "a", .payload = "[1,2,3,4,5,6,7]"});
    publish({.topic = "q", .key = "a"});
    publish({.topic = "q", .key = "b", .traceparent = "malformed"});
    const auto totals = drain(pool, *postgres::queue_sink(client));
    EXPECT_EQ(totals.set_aside, 2U);
    EXPECT_EQ(totals.delivered, 1U);
    EXPECT_EQ(client.queue("q").list({.state = JobState::waiting}).value().size(), 1U);
}

TEST_F(Sinks, ATenantsFullBacklogHoldsUpOnlyItsOwnEvents) {
    const TempFolder folder;
    const Client client = Client::open(folder / "jobs.db").value();
    check(Tenants(client).set("noisy", {.max_backlog = 2}));
    for (const char* tenant : {"noisy", "noisy", "noisy", "noisy", "quiet"}) {
        publish({.topic = "q", .tenant = tenant});
    }
    const auto sink = postgres::queue_sink(client);
    const std::jthread relay = start_relay(pool, *sink, {.attempts = 1, .poll = 10ms});
    EXPECT_TRUE(eventually([&] { return number("select count(*) from holdfast.outbox") == 2; }));
    EXPECT_EQ(number("select count(*) from holdfast.outbox where tenant = 'noisy' and attempts = 0"), 2);

    check(Tenants(client).set("noisy", {}));
    execute("update holdfast.outbox set retry_at = now()");
    EXPECT_TRUE(eventually([&] { return client.queue("q").status().value().total() == 5; }));
}

TEST_F(Sinks, AWebhookGetsTheSameKeyUntilItAccepts) {
    Mutex mutex;
    std::vector<http::Incoming> posts;
    const std::vector<int> statuses{429, 500, 404, 204, 422};
    const auto receiver =
        http::Server::start({}, http::buffered([&](const http::Incoming& request) {
                                const Lock lock(mutex);
                                posts.push_back(request);
                                return http::Response{.status = statuses.at(posts.size() - 1)};
                            }))
            .value();
    publish_traced();
    publish({.topic = "mail", .key = "user 7"});
    publish({.topic = "mail", .key = "user 7"});
    const auto sink =
        postgres::webhook_sink(receiver.url(), {{"Authorization", "Bearer x"}}, 10s, {.proxy = ""});
    const auto totals = drain(pool, *sink.value(), {.attempts = 3});
    EXPECT_EQ(totals.delivered, 1U);
    EXPECT_EQ(totals.set_aside, 1U);

    const Lock lock(mutex);
    ASSERT_EQ(posts.size(), 5U);
    const auto header = [&](std::size_t post, std::string_view name) {
        return http::find_header(posts[post].headers, name).value_or("none");
    };
    EXPECT_THAT(header(0, "Idempotency-Key"), ::testing::MatchesRegex("\"[-0-9a-f]{14}7[-0-9a-f]{21}\""));
    EXPECT_EQ(header(3, "Idempotency-Key"), header(0, "Idempotency-Key"));
    EXPECT_NE(header(4, "Idempotency-Key"), header(0, "Idempotency-Key"));
    EXPECT_EQ(posts[3].body, payload);
    EXPECT_EQ(header(3, "Holdfast-Attempt"), "3");
    EXPECT_EQ(header(3, "Holdfast-Key"), "user%207");
    EXPECT_EQ(header(3, "Holdfast-Tenant"), "acme");
    EXPECT_EQ(header(3, "Authorization"), "Bearer x");
    EXPECT_EQ(header(3, "traceparent"), trace.parent);
    EXPECT_EQ(posts[3].correlation_id, "c-1");
}

TEST_F(Sinks, AWebhookThatIsDownCostsNoAttempt) {
    const std::string url = http::Server::start({}, [](http::Exchange&) {}).value().url();
    const auto sink = postgres::webhook_sink(url, {}, 10s, {.proxy = ""}).value();
    publish({.topic = "t"});
    const std::jthread relay = start_relay(pool, *sink, {.attempts = 1});
    EXPECT_TRUE(
        eventually([&] { return number("select count(*) from holdfast.outbox where error <> ''") == 1; }));
    EXPECT_EQ(number("select attempts from holdfast.outbox"), 0);
    EXPECT_TRUE(is_invalid(postgres::webhook_sink(url, {{"idempotency-key", "x"}}), "for each event"));

    EXPECT_TRUE(is_stranded());
    ASSERT_TRUE(succeeds(pool.query("delete from holdfast.outbox")));
    EXPECT_TRUE(eventually([] { return health_troubles().empty(); }));
}

TEST_F(Sinks, ARelayIsNotReadyWhileItsDestinationIsAway) {
    std::atomic<int> status = 503;
    const auto receiver = http::Server::start({}, http::buffered([&](const http::Incoming& /*request*/) {
                                                  return http::Response{.status = status};
                                              }))
                              .value();
    const auto webhook = postgres::webhook_sink(receiver.url(), {}, 10s, {.proxy = ""}).value();
    publish({.topic = "t"});
    {
        const std::jthread relay = start_relay(pool, *webhook);
        EXPECT_TRUE(eventually(is_stranded));
        status = 429;
        EXPECT_TRUE(eventually([] { return health_troubles().empty(); }));
    }
    RecordingSink away;
    away.before = [](const postgres::Batch& /*batch*/) -> Result<> { return fail(Error::transient("away")); };
    const std::jthread relay = start_relay(pool, away);
    EXPECT_TRUE(eventually(is_stranded));
}

}  // namespace
}  // namespace holdfast::testing
