#include <algorithm>

#include <holdfast/ops/chaos.hpp>

#include "http/fixture.hpp"
#include "http/tls_server.hpp"

namespace holdfast::testing {
namespace {

using ops::ChaosProxy;
using ops::Fault;

struct ChaosHttp : ::testing::Test {
    std::atomic<int> handled = 0;
    Server upstream = serve([this](const Incoming& request) {
        ++handled;
        return echo(request);
    });
    ChaosProxy proxy = ChaosProxy::start({.upstream = upstream.url()}).value();
    Client client = direct_client();

    Result<Response> put(std::string_view body = "abcdef", const std::string& path = "/") const {
        return client.send({.method = "PUT", .url = proxy.url() + path, .body = body});
    }
    Result<Response> admin(std::string method, const std::string& below, std::string_view body = "") const {
        return client.send({std::move(method), proxy.admin_url() + below, {}, body}).and_then(expect_success);
    }
    std::vector<int> statuses(std::size_t count) const {
        std::vector<int> seen(count);
        std::ranges::generate(seen, [&] { return put().value().status; });
        return seen;
    }
};

TEST_F(ChaosHttp, PassesOnAllThatASignatureCovers) {
    const Server mirror = serve([](const Incoming& request) {
        Response reply{.body = request.method + " " + request.target + " " + request.body};
        for (const Header& header : request.headers) {
            reply.body += "|" + header.name + "=" + header.value;
        }
        return reply;
    });
    const auto front = ChaosProxy::start({.upstream = mirror.url()}).value();
    const std::string target = "/b//a%2Bb/../%c3%A9+x?uploads&X-Sig=a%2Fb";
    const Headers headers{{"Host", "s3.test:9000"},
                          {"x-amz-meta-A", "1  2"},
                          {"x-amz-meta-A", ""},
                          {"Authorization", "AWS4 x"}};
    for (const auto& [method, body] :
         {std::pair("PUT", "bytes"), std::pair("GET", ""), std::pair("POST", "")}) {
        const std::string seen = client.send({method, front.url() + target, headers, body}).value().body;
        EXPECT_EQ(seen, client.send({method, mirror.url() + target, headers, body}).value().body);
        EXPECT_THAT(seen, ::testing::HasSubstr(target));
    }
    EXPECT_NE(find_header(client.send({"HEAD", front.url()}).value().headers, "Content-Length").value(), "0");
}

TEST_F(ChaosHttp, StreamsAReplyBeforeItIsComplete) {
    OneShot first_arrived;
    const Server slow =
        Server::start({}, [&](Exchange& exchange) {
            check(exchange.begin(200, {}, std::nullopt).and_then([&] { return exchange.write("one"); }));
            first_arrived.wait(20s, {});
            check(exchange.write("two"));
        }).value();
    const auto front = ChaosProxy::start({.upstream = slow.url()}).value();
    std::vector<std::string> parts;
    EXPECT_TRUE(succeeds(client.send({.url = front.url(),
                                      .sink =
                                          [&](std::string_view bytes) {
                                              parts.emplace_back(bytes);
                                              first_arrived.notify();
                                              return Result<>();
                                          },
                                      .deadline = Deadline::after(10s)})));
    EXPECT_THAT(parts, ::testing::ElementsAre("one", "two"));
}

TEST_F(ChaosHttp, InjectsBurstsInOrderAndCounts) {
    ASSERT_TRUE(
        succeeds(admin("POST", "", R"({"statusCode": 429, "burstCount": 3, "retryAfterSeconds": 3})")));
    ASSERT_TRUE(succeeds(admin("POST", "", R"({"statusCode": 503, "burstCount": 1})")));
    EXPECT_EQ(put().and_then(expect_success).error().retry_after, 3s);
    EXPECT_THAT(statuses(4), ::testing::ElementsAre(429, 429, 503, 200));
    EXPECT_EQ(admin("GET", "").value().body,
              R"({"rules":0,"requests":5,"faults":4,"requestBytes":6,"replyBytes":6})"
              "\n");
}

TEST_F(ChaosHttp, RepeatsRandomErrorsForASeedUntilCleared) {
    const auto sample = [&](std::uint64_t seed) {
        proxy = ChaosProxy::start({.upstream = upstream.url(), .seed = seed}).value();
        EXPECT_TRUE(succeeds(admin("POST", "/random?errorRate=0.30&statusCode=500")));
        return statuses(60);
    };
    const std::vector<int> first = sample(5);
    EXPECT_THAT(std::ranges::count(first, 500), ::testing::AllOf(::testing::Gt(8), ::testing::Lt(30)));
    EXPECT_EQ(sample(5), first);
    EXPECT_NE(sample(6), first);
    ASSERT_TRUE(succeeds(admin("DELETE", "")));
    EXPECT_THAT(statuses(20), ::testing::Each(200));
}

TEST_F(ChaosHttp, DropsCutsAndFlips) {
    using enum Fault::Kind;
    for (const auto& [kind, reaches] :
         {std::pair(drop_reply, 1), std::pair(cut_reply, 1), std::pair(cut_request, 0)}) {
        handled = 0;
        check(proxy.chaos().add({.kind = kind, .count = 1}));
        EXPECT_EQ(kind_of(put()), "unknown_outcome");
        EXPECT_EQ(handled, reaches);
    }
    std::string body(500'000, 'a');
    for (const auto kind : {flip_request, flip_reply}) {
        check(proxy.chaos().add({.kind = kind, .count = 1, .offset = 400'000}));
        std::string received = put(body).value().body;
        EXPECT_EQ(std::exchange(received.at(400'000), 'a'), static_cast<char>(~'a'));
        EXPECT_TRUE(received == body);
    }
}

TEST_F(ChaosHttp, AimsAFaultAndDelays) {
    ASSERT_TRUE(
        succeeds(admin("POST", "", R"({"statusCode":200,"body":"<Error/>","match":"uploadId","skip":1})")));
    EXPECT_EQ(put("a", "/?uploadId=1").value().body, "a");
    EXPECT_EQ(put("a", "/other").value().body, "a");
    EXPECT_EQ(put("a", "/?uploadId=1").value().body, "<Error/>");
    ASSERT_TRUE(succeeds(admin("POST", "", R"({"latencyMs":30})")));
    const SteadyTime start = Clock::system().steady();
    EXPECT_TRUE(succeeds(put()));
    EXPECT_GE(Clock::system().steady() - start, 30ms);
}

TEST_F(ChaosHttp, HoldsARequestInABlackHoleUntilCleared) {
    check(proxy.chaos().add({.kind = Fault::Kind::black_hole}));
    const std::jthread caller([&] { EXPECT_EQ(kind_of(put()), "unknown_outcome"); });
    EXPECT_TRUE(eventually([&] { return proxy.chaos().stats().faults == 1; }));
    proxy.chaos().clear();
    EXPECT_EQ(handled, 0);
}

TEST_F(ChaosHttp, ExplainsMistakes) {
    for (const auto& [body, message] : std::map<std::string_view, std::string_view>{
             {"[", "JSON object"},
             {"{}", "give a fault"},
             {R"({"status":500})", "not a setting"},
             {R"({"statusCode":42})", "from 200 to 599"},
             {R"({"fault":"cut"})", "not a fault"},
             {R"({"statusCode":500,"burstCount":-1})", "whole number"}}) {
        EXPECT_TRUE(is_invalid(admin("POST", "", body), message));
    }
    EXPECT_TRUE(is_invalid(admin("POST", "/random?errorRate=10"), "from 0 to 1"));
    for (const char* url :
         {"127.0.0.1:1", "tcp://127.0.0.1", "http://127.0.0.1:1/path", "redis://127.0.0.1:1"}) {
        EXPECT_TRUE(is_invalid(ChaosProxy::start({.upstream = url}), "the upstream must be"));
    }
    upstream = serve(echo);
    EXPECT_EQ(put().value().status, 502);
}

TEST_F(ChaosHttp, AReplyDroppedOnAKeptConnectionIsNamedPlainly) {
    ASSERT_TRUE(succeeds(put()));
    check(proxy.chaos().add({.kind = Fault::Kind::drop_reply}));
    EXPECT_TRUE(fails_with(put(), ErrorCode::other, "closed before the reply (the outcome is unknown)"));
    EXPECT_EQ(handled, 2);
}

TEST_F(ChaosHttp, ReachesAnHttpsUpstreamOnlyIfItIsTrusted) {
    const TlsServer secure;
    const auto front = ChaosProxy::start({.upstream = secure.url(), .ca_file = secure.certificate()}).value();
    EXPECT_THAT(client.send({.url = front.url()}).value().body, ::testing::HasSubstr("s_server"));
    check(front.chaos().add({.kind = Fault::Kind::cut_reply, .offset = 10}));
    EXPECT_EQ(kind_of(client.send({.url = front.url()})), "unknown_outcome");

    const auto wary = ChaosProxy::start({.upstream = secure.url()}).value();
    const Response refusal = client.send({.url = wary.url()}).value();
    EXPECT_EQ(refusal.status, 502);
    EXPECT_THAT(refusal.body, ::testing::HasSubstr("certificate"));
}

}  // namespace
}  // namespace holdfast::testing
