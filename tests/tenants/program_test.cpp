// `holdfast tenant`, and tenants under `holdfast work`.

#include "cli/program_test.hpp"

#include <cstdlib>

#include <holdfast/http/server.hpp>
#include <holdfast/jobs/tenants.hpp>

namespace holdfast::testing {
namespace {

class TenantCli : public CliOnStore {
protected:
    void write_config(const std::string& yaml) const {
        ASSERT_EQ(program.shell("cat > c.yaml <<'END'\n" + yaml + "\nEND").status, 0);
    }
    void add_for(const std::string& tenant, int count) const {
        program.must({"add", "q", "--tenant", tenant, "--from", "-"}, numbered_lines(count));
    }
    TenantStatus status(const std::string& tenant) const {
        return Tenants(backend->open()).status(tenant).value();
    }
    std::uint64_t count(JobState state) const { return queue().status()->count(state); }

    // NOLINTNEXTLINE(concurrency-mt-unsafe): set before main, so that no worker posts through a proxy
    static inline const int direct = ::setenv("no_proxy", "127.0.0.1", 1);
};
INSTANTIATE_TEST_SUITE_P(, TenantCli, ::testing::Values("sqlite", "redis"),
                         [](const auto& instance) { return instance.param; });

TEST_P(TenantCli, SetsAndShowsLimits) {
    write_config("tiers: {gold: {weight: 4, rate: 100/s}}\ntenants: {acme: {tier: gold, maxBacklog: 2}}");
    EXPECT_THAT(program.must({"doctor", "--config", "c.yaml"}), HasSubstr("tiers: 1, tenants: 1"));
    program.must({"tenant", "--config", "c.yaml"});
    add_for("acme", 2);
    add_for("other", 1);
    EXPECT_TRUE(
        exits(program.run({"add", "q", "--tenant", "acme", "--data", "1"}), 1, "quota; try again in 1s"));
    EXPECT_THAT(program.must({"tenant", "acme", "--concurrency", "3", "--pin", "40"}),
                ::testing::ContainsRegex("acme +gold +pinned +2 of 2 +0 +4 +3 +40/1s of 100/1s +-"));
    EXPECT_THAT(program.must({"tenant", "--json"}),
                HasSubstr(R"({"name":"other","tier":"default","state":"ok","backlog":1,"active":0,)"));
    const std::string jobs = program.must({"jobs", "q", "--tenant", "other", "--json"});
    EXPECT_THAT(jobs, ::testing::StartsWith(R"({"id":"3")"));
    EXPECT_EQ(std::ranges::count(jobs, '\n'), 1);

    EXPECT_TRUE(exits(program.run({"tenant", "--pause"}), 2, "name the tenant"));
    EXPECT_TRUE(exits(program.run({"tenant", "acme", "--tier", "tin"}), 2, "there is no tier 'tin'"));
    EXPECT_TRUE(exits(program.run({"tenant", "--remove-tier", "gold"}), 1, "still has tenants"));
    EXPECT_THAT(program.must({"tenant", "acme", "--reset", "--unpin", "--pause"}),
                ::testing::ContainsRegex("acme +default +paused +2 +0 +1 +- +- +-"));
    EXPECT_THAT(program.must({"tenant", "--remove-tier", "gold"}), ::testing::Not(HasSubstr("gold")));
}

TEST_P(TenantCli, ACommandThatExits75CoolsItsTenantDown) {
    write_config("tiers: {default: {rate: 1000/s}}");
    add_for("a", 5);
    add_for("b", 5);
    const Process worker =
        program.start(work("echo $HOLDFAST_TENANT >> ran; [ $HOLDFAST_TENANT = b ] || { echo 600; exit 75; }",
                           {"--config", "c.yaml"}));
    ASSERT_TRUE(eventually([&] { return count(JobState::completed) == 5; }));
    EXPECT_THAT(program.lines_of("ran"), ElementsAre("a", "b", "b", "b", "b", "b"));
    EXPECT_THAT(program.must({"tenant", "a"}),
                ::testing::ContainsRegex("cooling down +5 +0 .* 500/1s of 1000/1s"));
}

TEST_P(TenantCli, UntilEmptySaysThatItWaitsForAPausedTenant) {
    add_for("b", 2);
    program.must({"tenant", "a", "--pause"});
    program.must({"tenant", "b", "--pause"});
    Process worker = program.start(work("true"));
    ASSERT_TRUE(eventually([&] { return worker.err().find("tenant 'b' is paused") != std::string::npos; }));
    program.must({"tenant", "b", "--resume"});
    EXPECT_EQ(worker.wait().status, 0);
    EXPECT_EQ(count(JobState::completed), 2U);
}

TEST_P(TenantCli, PostsRunUnderTheConfigsPolicies) {
    std::map<std::string, std::atomic<int>> posts;
    for (const char* code : {"200", "429", "500", "503"}) {
        posts[code] = 0;
        const std::string tenant = std::string("t") + code;
        std::ignore =
            queue().add_bulk(std::vector(5, JobSpec{.data = code, .opts = {.tenant = tenant}})).value();
    }
    const auto server =
        http::Server::start({}, http::buffered([&](const http::Incoming& request) {
                                ++posts.at(request.body);
                                return http::Response{
                                    .status = std::stoi(request.body),
                                    .headers = {{"Retry-After", request.body == "500" ? "0" : "600"}}};
                            }))
            .value();
    write_config(R"(
resilience:
  dependencies:
    api:
      perTenant: true
      retry: {maxAttempts: 2, delay: 1ms, maxRetryAfter: 1h}
      circuitBreaker: {windowSize: 2, minimumCalls: 2, waitOpen: 10m}
    other: {})");
    Words command{"work", "q", "--post", server.url(), "--config", "c.yaml"};
    EXPECT_TRUE(exits(program.run(command), 2, "name one with --dependency"));
    command.insert(command.end(), {"--dependency", "api"});
    const Process worker = program.start(command);
    ASSERT_TRUE(eventually([&] { return count(JobState::completed) == 5 && status("t500").probing; }));
    EXPECT_EQ(posts["500"], 2);
    for (const std::string code : {"429", "503"}) {
        EXPECT_EQ(posts[code], 1);
        EXPECT_GT(status("t" + code).cooldown, 9min);
    }
    EXPECT_EQ(count(JobState::failed), 1U);
}

}  // namespace
}  // namespace holdfast::testing
