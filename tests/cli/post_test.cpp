#include <cstdlib>
#include <set>

#include <holdfast/ops/chaos.hpp>

#include "cli/program_test.hpp"
#include "core/wait.hpp"
#include "support/redis_server.hpp"

namespace holdfast::testing {
namespace {

/// Keeps the posts that it gets, and answers the first, second… with what `answer` says.
class Endpoint {
public:
    using Answer = std::function<http::Response(const http::Incoming&, std::size_t number)>;

    explicit Endpoint(Answer answer = [](const auto&, std::size_t) { return http::Response{}; })
        : answer_(std::move(answer)) {}

    /// `holdfast work q --post URL OPTIONS…`
    [[nodiscard]] Words work(Words options = {"--until-empty"}) const {
        options.insert(options.begin(), {"work", "q", "--post", server_.url() + "/jobs?token=s3cret"});
        return options;
    }
    /// One header of each post so far.
    [[nodiscard]] Words seen(std::string_view name = "Idempotency-Key") {
        const Lock lock(mutex_);
        Words values;
        for (const http::Headers& headers : posts_) {
            values.emplace_back(http::find_header(headers, name).value_or(""));
        }
        return values;
    }
    [[nodiscard]] bool gets(std::size_t count) {
        return eventually([&] { return seen().size() >= count; });
    }

private:
    std::size_t keep(const http::Incoming& request) {
        const Lock lock(mutex_);
        posts_.push_back(request.headers);
        return posts_.size();
    }

    // NOLINTNEXTLINE(concurrency-mt-unsafe): set before main, so that no worker posts through a proxy
    static inline const int direct = ::setenv("no_proxy", "127.0.0.1", 1);
    Answer answer_;
    Mutex mutex_;
    std::vector<http::Headers> posts_ HOLDFAST_GUARDED_BY(mutex_);
    http::Server server_ = http::Server::start({}, http::buffered([this](const http::Incoming& request) {
                                                   return answer_(request, keep(request));
                                               }))
                               .value();
};

http::Response never_answer(const http::Incoming& request, std::size_t /*number*/) {
    sleep_unless_stopped(1min, request.stop);
    return {};
}

TEST_P(CliOnStore, PostMakesTheRepliesResults) {
    Endpoint endpoint([](const http::Incoming& request, std::size_t number) {
        return http::Response{.body = Words{request.body, "plain", "\xff"}.at(number - 1)};
    });
    program.must({"add", "q", "--from", "-"}, "{\"a\":1}\n2\n3\n");
    program.must(endpoint.work());
    EXPECT_EQ(job("1").result, R"({"a":1})");
    EXPECT_EQ(job("2").result, R"("plain")");
    EXPECT_EQ(job("3").result, R"({"base64":"/w=="})");
    EXPECT_THAT(endpoint.seen("Holdfast-Job-Id"), ElementsAre("1", "2", "3"));
    EXPECT_THAT(endpoint.seen(http::time_left_header), ::testing::Each(""));
}

TEST_P(CliOnStore, PostKeepsItsKeyThroughACrashAFailureAndAnOperatorsRetry) {
    Endpoint endpoint([](const http::Incoming& request, std::size_t number) {
        return number == 1 ? never_answer(request, number) : http::Response{number < 4 ? 500 : 200};
    });
    program.must({"add", "q", "--data", "1", "--attempts", "2"});
    Process crashing = program.start(endpoint.work({"--lease", "1s"}));
    ASSERT_TRUE(endpoint.gets(1));
    crashing.kill();
    EXPECT_TRUE(exits(program.run(endpoint.work({"--lease", "1s", "--until-empty"})), 1, "HTTP 500"));
    program.must({"retry", "q", "1"});
    program.must(endpoint.work());
    EXPECT_EQ(endpoint.seen(), Words(4, endpoint.seen().at(0)));
}

TEST_P(CliOnStore, PostGivesEveryOtherJobAnotherKey) {
    Endpoint endpoint;
    // All are added at one time, so that it cannot be what tells them apart.
    const auto post = [&](const Backend& store, const std::string& prefix, const std::string& name) {
        ASSERT_TRUE(store.open_on_manual_clock({.prefix = prefix}).queue(name).add({.opts = {.id = "a"}}));
        Words words = endpoint.work({"--until-empty", "--store", store.url(), "--prefix", prefix});
        words[1] = name;
        program.must(words);
    };
    post(*backend, "bull", "q");
    post(*backend, "bull", "r");
    post(*backend, "other", "q");
    post(*make_backend(GetParam()), "bull", "q");
    program.must({"remove", "q", "a"});
    backend->advance(1s);
    post(*backend, "bull", "q");
    const Words keys = endpoint.seen();
    EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), 5);
}

TEST_F(Cli, PostWaitsOutRetryAfterWithoutUsingAnAttempt) {
    Endpoint endpoint([](const http::Incoming&, std::size_t number) {
        return http::Response{number == 1 ? 429 : 503, {{"Retry-After", "3600"}}};
    });
    program.must({"add", "q", "--from", "-"}, "1\n2\n");
    const Process worker = program.start(endpoint.work({}));
    for (const char* id : {"1", "2"}) {
        ASSERT_TRUE(eventually([&] { return job(id).state == JobState::delayed; }));
        EXPECT_GE(job(id).due_at, job(id).created_at + 1h);
        EXPECT_EQ(job(id).attempts_made, 0);
    }
}

TEST_F(Cli, PostEndsAtTheJobsTimeoutAndOnACancel) {
    Endpoint endpoint(never_answer);
    program.must({"add", "q", "--data", "1", "--timeout", "500ms"});
    program.must({"add", "q", "--data", "2"});
    Process worker = program.start(endpoint.work({"--until-empty", "--lease", "1s"}));
    ASSERT_TRUE(endpoint.gets(2));
    program.must({"cancel", "q", "2"});
    EXPECT_TRUE(exits(worker.wait(10s), 1));
    EXPECT_THAT(job("1").error.value(), ::testing::ContainsRegex("timed out after|not done within"));
    EXPECT_LE(std::stoi(endpoint.seen(http::time_left_header).at(0)), 500);
    EXPECT_EQ(job("2").error, "cancelled");
}

TEST_F(Cli, PostMayEndWithinTheGraceAndIsHandedBackAfterIt) {
    Endpoint endpoint([&](const http::Incoming& request, std::size_t number) {
        EXPECT_TRUE(eventually([&] { return program.folder.has("signalled"); }));
        return request.body == "1" && sleep_unless_stopped(200ms, request.stop)
                   ? http::Response{}
                   : never_answer(request, number);
    });
    program.must({"add", "q", "--from", "-"}, "1\n2\n");
    Process worker = program.start(endpoint.work({"-j", "2", "--grace", "1500ms"}));
    ASSERT_TRUE(endpoint.gets(2));
    worker.signal(SIGTERM);
    program.folder.write("signalled", "");
    EXPECT_TRUE(exits(worker.wait(10s), 0));
    EXPECT_EQ(job("1").state, JobState::completed);
    EXPECT_EQ(job("2").state, JobState::waiting);
    EXPECT_EQ(job("2").attempts_made, 0);
}

TEST_F(Cli, PostSendsSecretsAndShowsNone) {
    Endpoint endpoint([](const http::Incoming&, std::size_t) { return http::Response{403}; });
    program.must({"add", "q", "--data", "1"});
    const auto with_headers = [&](std::string_view lines) {
        program.folder.write("headers", lines);
        ProcessEnd end = program.run(endpoint.work({"--until-empty", "--header-file", "headers"}));
        EXPECT_THAT(end.err + job("1").error.value_or(""), ::testing::Not(HasSubstr("s3cret")));
        return end;
    };
    EXPECT_TRUE(exits(with_headers("A: b\ns3cret\n"), 2, "headers:2: not a header"));
    EXPECT_TRUE(exits(with_headers("Bearer s3cret:x"), 2, "headers:1: not a header"));
    EXPECT_TRUE(exits(with_headers("\xef\xbb\xbf\r\nAuthorization: Bearer s3cret\r\n"), 1, "HTTP 403"));
    EXPECT_THAT(endpoint.seen("Authorization"), ElementsAre("Bearer s3cret"));
}

TEST(Post, RefusesWrongUsageBeforeItCreatesAStore) {
    const Program program;
    const Endpoint endpoint;
    EXPECT_TRUE(exits(program.run(endpoint.work({"--", "cat"})), 2, "one of the two"));
    EXPECT_TRUE(exits(program.run(endpoint.work({"--ca-file", "none.pem"})), 2, "none.pem"));
    EXPECT_TRUE(exits(program.run({"work", "q", "--post", "/jobs"}), 2, "not a URL"));
    EXPECT_TRUE(exits(program.run({"work", "q", "--header-file", "h", "--", "cat"}), 2, "go with --post"));
    EXPECT_FALSE(program.folder.has("store.db"));
}

TEST(Post, UsesNoAttemptWhenTheStoreIsAwayForLongerThanTheTimeout) {
    const RedisServer redis;
    const auto proxy =
        ops::ChaosProxy::start({.upstream = fmt::format("tcp://127.0.0.1:{}", redis.port())}).value();
    const Program program(fmt::format("redis://127.0.0.1:{}", proxy.port()));
    Endpoint endpoint;
    program.must({"add", "q", "--data", "1", "--timeout", "500ms"});
    check(proxy.chaos().add(
        {.kind = ops::Fault::Kind::latency, .count = 1, .match = "store-id", .latency = 1s}));
    EXPECT_TRUE(exits(program.run(endpoint.work()), 0, "not posted"));
    EXPECT_THAT(endpoint.seen("Holdfast-Attempt"), ElementsAre("1"));
}

TEST(Post, GivesUpOnAStoreThatIsAlwaysSlowerThanTheTimeout) {
    const RedisServer redis;
    const auto proxy =
        ops::ChaosProxy::start({.upstream = fmt::format("tcp://127.0.0.1:{}", redis.port())}).value();
    const Program program(fmt::format("redis://127.0.0.1:{}", proxy.port()));
    Endpoint endpoint;
    program.must({"add", "q", "--data", "1", "--timeout", "50ms"});
    check(proxy.chaos().add({.kind = ops::Fault::Kind::latency, .match = "store-id", .latency = 150ms}));
    EXPECT_TRUE(
        exits(program.start(endpoint.work({"--until-empty", "--max-postponements", "0"})).wait(20s), 1));
    EXPECT_THAT(program.must({"show", "q", "1"}), HasSubstr("after being postponed 0 times: not posted"));
    EXPECT_THAT(endpoint.seen(), ::testing::IsEmpty());
}

TEST_P(CliOnStore, PostGivesEachOfManyJobsAtOnceItsOwnKey) {
    constexpr std::size_t jobs = 40;
    Endpoint endpoint([](const http::Incoming&, std::size_t) { return http::Response{500}; });
    const Queue added = backend->open_on_manual_clock({}).queue("q");
    for (std::size_t number = 0; number < jobs; ++number) {
        backend->advance(1ms);
        ASSERT_TRUE(added.add({}));
    }
    program.run(endpoint.work({"--until-empty", "-j", "40"}));
    program.must({"retry", "q", "--all"});
    program.run(endpoint.work({"--until-empty", "-j", "1"}));
    const Words keys = endpoint.seen();
    ASSERT_EQ(keys.size(), 2 * jobs);
    EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), jobs);
}

TEST_F(Cli, ARateForADependencyThatNoProcessHasIsTold) {
    const Endpoint endpoint;
    program.folder.write("config.yaml", "resilience: {dependencies: {bank: {timeout: 1s}}}");
    const Process worker = program.start(endpoint.work({"--config", "config.yaml"}));
    ASSERT_TRUE(eventually([&] { return !program.run({"workers", "--json"}).out.empty(); })) << worker.err();
    EXPECT_EQ(program.run({"control", "rate", "bank", "5/s"}).err, "");
    EXPECT_TRUE(exits(program.run({"control", "rate", "bnak", "5/s"}), 0, "no running process"));
}

}  // namespace
}  // namespace holdfast::testing
