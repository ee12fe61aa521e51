#include <csignal>

#include "core/text.hpp"
#include "dashboard/fixture.hpp"
#include "support/redis_server.hpp"
#include "support/web.hpp"

namespace holdfast::testing {
namespace {

struct ServeCommand : ::testing::Test {
    ServeCommand() { program.must({"add", "q", "--data", "{}"}); }

    static std::string printed_link(const Process& server) {
        EXPECT_TRUE(eventually([&] { return server.out().ends_with('\n'); })) << server.err();
        return std::string(trim(server.out()));
    }
    static int pause_with(const std::string& url, const std::string& token) {
        return http::Client::create({.proxy = ""})
            ->send(
                {"POST", url + "api/queue/pause", {{"Authorization", "Bearer " + token}}, R"({"queue":"q"})"})
            .value()
            .status;
    }

    Program program;
};

TEST_F(ServeCommand, PrintsALinkThatSignsInAndLogsChangesWithoutTheToken) {
    Process server = program.start({"serve", "--listen", "127.0.0.1:0"});
    const std::string link = printed_link(server);
    ASSERT_THAT(link, ::testing::MatchesRegex("http://127.0.0.1:[0-9]+/#token=[0-9a-f]{32}"));
    const std::string token = link.substr(link.find('=') + 1);
    EXPECT_EQ(pause_with(link.substr(0, link.find('#')), token), 200);
    EXPECT_THAT(program.must({"control", "log"}), HasSubstr("paused queue 'q'"));

    server.signal(SIGTERM);
    const ProcessEnd end = server.wait();
    EXPECT_EQ(end.status, 0);
    EXPECT_THAT(end.err, HasSubstr("made a change call=/api/queue/pause given=queue=q"));
    EXPECT_THAT(end.err, ::testing::Not(HasSubstr(token)));
}

TEST_F(ServeCommand, TakesATokenFromAFileAndDoesNotPrintIt) {
    const std::string token = "a-token-of-the-users-own";
    program.folder.write("token", "\xef\xbb\xbf" + token + "\r\n\r\n");
    const Process server =
        program.start({"serve", "--listen", "127.0.0.1:0", "--token-file", "token", "--read-only"});
    const std::string url = printed_link(server);
    EXPECT_THAT(url, ::testing::EndsWith("/"));
    EXPECT_EQ(pause_with(url, token), 403);
    EXPECT_EQ(pause_with(url, token + "?"), 401);
}

TEST_F(ServeCommand, ReportsAStoreThatIsAwayAndEndsWithoutWaitingForIt) {
    RedisServer redis;
    Process server =
        program.start({"serve", "--listen", "127.0.0.1:0", "--store", redis.url() + "?timeout=1h"});
    const std::string link = printed_link(server);
    redis.kill();
    EXPECT_TRUE(eventually([&] {
        const http::Response session = get(link.substr(0, link.find('#')) + "api/session",
                                           {{"Authorization", "Bearer " + link.substr(link.find('=') + 1)}});
        return session.body.find("a call has taken over") != std::string::npos;
    }));
    server.signal(SIGTERM);
    EXPECT_EQ(server.wait(30s).status, 0);
}

TEST_F(ServeCommand, RefusesAWeakTokenAndAMissingStore) {
    program.folder.write("empty", "\n");
    for (const auto& [script, cause] :
         {std::pair("holdfast serve --token-file empty", "empty: it holds no token"),
          std::pair("HOLDFAST_DASHBOARD_TOKEN=secret holdfast serve", "the token's length must be from 16"),
          std::pair("holdfast serve --store typo.db", "no store")}) {
        const ProcessEnd end = program.shell(script);
        EXPECT_EQ(end.status, 2);
        EXPECT_THAT(end.err, HasSubstr(cause));
    }
}

}  // namespace
}  // namespace holdfast::testing
