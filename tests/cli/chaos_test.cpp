#include <algorithm>

#include <holdfast/http/client.hpp>
#include <holdfast/http/server.hpp>

#include "cli/program_test.hpp"
#include "core/text.hpp"

namespace holdfast::testing {
namespace {

struct ChaosCommand : ::testing::Test {
    /// The URL at the end of a line that the proxy prints.
    static std::string printed_url(const Process& proxy, std::size_t line) {
        EXPECT_TRUE(eventually([&] { return proxy.out().ends_with("/mock-admin/chaos\n"); })) << proxy.err();
        const std::string out = proxy.out();
        return std::string(split(split(out, '\n').at(line), ' ').back());
    }
    [[nodiscard]] Result<http::Response> post(const std::string& url, std::string_view body = "") const {
        return client.send({.method = "POST", .url = url, .body = body});
    }

    Program program;
    http::Client client = http::Client::create({.proxy = ""}).value();
    http::Server upstream =
        http::Server::start({}, http::buffered([](const http::Incoming&) { return http::Response{201}; }))
            .value();
};

TEST_F(ChaosCommand, SaysWhereItListensAndEndsOnASignalWithARequestHeld) {
    Process proxy = program.start({"chaos", "--listen", "127.0.0.1:0", "--upstream", upstream.url()});
    const std::string url = printed_url(proxy, 0);
    const std::string admin = printed_url(proxy, 1);
    ASSERT_TRUE(post(admin, R"({"statusCode": 429, "burstCount": 1})").value().ok());
    EXPECT_EQ(post(url).value().status, 429);
    EXPECT_EQ(post(url).value().status, 201);

    ASSERT_TRUE(post(admin, R"({"fault": "black-hole"})").value().ok());
    const std::jthread held([&] { EXPECT_FALSE(post(url)); });
    EXPECT_TRUE(eventually(
        [&] { return client.send({.url = admin}).value().body.find(R"("faults":2)") != std::string::npos; }));
    proxy.signal(SIGTERM);
    EXPECT_TRUE(exits(proxy.wait(10s), 0));
}

TEST_F(ChaosCommand, RaisesItsLimitOnOpenFiles) {
    const std::string binary = HOLDFAST_BINARY_DIR "/bin/holdfast";
    const Process proxy({"prlimit", "--nofile=64:512", binary, "chaos", "--upstream", upstream.url()});
    EXPECT_EQ(post(printed_url(proxy, 0)).value().status, 201);
    EXPECT_THAT(read_file(fmt::format("/proc/{}/limits", proxy.pid())),
                ::testing::ContainsRegex("open files +512 +512"));
}

TEST_F(ChaosCommand, RepeatsItsFaultsForASeed) {
    const auto statuses = [&](const std::string& seed) {
        const Process proxy = program.start({"chaos", "--upstream", upstream.url(), "--seed", seed});
        EXPECT_TRUE(post(printed_url(proxy, 1) + "/random?errorRate=0.5").value().ok());
        std::vector<int> seen(32);
        std::ranges::generate(seen, [&] { return post(printed_url(proxy, 0)).value().status; });
        return seen;
    };
    const std::vector<int> first = statuses("7");
    EXPECT_EQ(statuses("7"), first);
    EXPECT_NE(statuses("8"), first);
}

TEST_F(ChaosCommand, GivesATcpProxyAnAdminApi) {
    Process proxy =
        program.start({"chaos", "--upstream", fmt::format("tcp://127.0.0.1:{}", upstream.port())});
    const std::string url = printed_url(proxy, 0).replace(0, 3, "http");
    ASSERT_TRUE(post(printed_url(proxy, 1), R"({"fault": "drop-reply", "burstCount": 1})").value().ok());
    EXPECT_FALSE(post(url));
    EXPECT_EQ(post(url).value().status, 201);
    proxy.signal(SIGINT);
    EXPECT_TRUE(exits(proxy.wait(10s), 0));
}

TEST_F(ChaosCommand, NamesWhatIsWrong) {
    const auto with = [&](const std::string& option, const std::string& value) {
        return program.run({"chaos", "--upstream", upstream.url(), option, value});
    };
    EXPECT_TRUE(exits(program.run({"chaos"}), 2, "the upstream must be"));
    EXPECT_TRUE(exits(with("--listen", "8080"), 2, "HOST:PORT"));
    EXPECT_TRUE(exits(with("--ca-file", "none.pem"), 2, "none.pem"));
    EXPECT_TRUE(exits(with("--admin", fmt::format("127.0.0.1:{}", upstream.port())), 1, "in use"));
}

}  // namespace
}  // namespace holdfast::testing
