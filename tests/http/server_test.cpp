#include "http/fixture.hpp"

namespace holdfast::testing {
namespace {

using ::testing::StartsWith;

TEST(HttpServer, RefusesWhatIsMalformedTooLargeOrTooSlow) {
    const Server server =
        serve(echo, {.max_header_bytes = 1000, .header_timeout = 50ms, .exchange_timeout = 50ms});
    const std::map<std::string, std::string> refusals{
        {"nonsense\r\n\r\n", "400"},
        {"GET @elsewhere HTTP/1.1\r\n\r\n", "400"},
        {"POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "400"},
        {"POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n", "400"},
        {"POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", "400"},
        {"POST / HTTP/1.1\r\nContent-Length: 999999999999\r\nExpect: 100-continue\r\n\r\n", "413"},
        {"GET / HTTP/1.1\r\nA: " + std::string(2000, 'a') + "\r\n\r\n", "431"},
        {"GET / HTTP/1.1\r\nA: b", "408"},
        {"POST / HTTP/1.1\r\nContent-Length: 5\r\n\r\nab", "408"},
        {"GET / HTTP/1.0\r\nHoldfast-Time-Left: 0\r\n\r\n", "503"}};
    for (const auto& [request, status] : refusals) {
        EXPECT_THAT(RawConnection(server.port()).send(request).receive(), StartsWith("HTTP/1.1 " + status))
            << request;
    }
}

TEST(HttpServer, BoundsABodyThatComesInChunks) {
    const Server server = Server::start({}, buffered(echo, 4)).value();
    EXPECT_THAT(RawConnection(server.port())
                    .send("PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n3\r\ndef\r\n")
                    .receive(),
                StartsWith("HTTP/1.1 413"));
}

TEST(HttpServer, AnswersPipelinedRequestsAndExpectations) {
    const Server server = serve(echo);
    const RawConnection connection(server.port());
    EXPECT_EQ(
        connection.send("PUT / HTTP/1.1\r\nContent-Length: 3\r\nExpect: 100-continue\r\n\r\n").receive(1),
        "HTTP/1.1 100 Continue\r\n\r\n");
    EXPECT_THAT(connection.send("onePUT / HTTP/1.0\r\nContent-Length: 3\r\n\r\ntwo").receive(),
                ::testing::MatchesRegex("HTTP/1.1 200 OK.*oneHTTP/1.1 200 OK.*Connection: close.*two"));
}

TEST(HttpServer, BoundsItsConnectionsAndClosesIdleOnes) {
    const Server full = serve(echo, {.max_connections = 1});
    {
        const RawConnection first(full.port());
        EXPECT_THAT(RawConnection(full.port()).receive(), StartsWith("HTTP/1.1 503"));
    }
    EXPECT_TRUE(eventually(
        [&] { return direct_client().send({.url = full.url()}).and_then(expect_success).has_value(); }));
    const Server impatient = serve(echo, {.idle_timeout = 1ms});
    EXPECT_EQ(RawConnection(impatient.port()).receive(), "");
}

TEST(HttpServer, TakesTheCallersDeadlineUpToItsOwn) {
    const Server server = serve([](const Incoming& request) {
        return Response{.body = std::to_string(request.deadline.left().count())};
    });
    const auto left = [&](Duration budget) {
        return Duration{std::stol(
            direct_client().send({.url = server.url(), .deadline = Deadline::after(budget)}).value().body)};
    };
    EXPECT_THAT(left(10s), ::testing::AllOf(::testing::Gt(0s), ::testing::Le(10s)));
    EXPECT_THAT(left(1h), ::testing::AllOf(::testing::Gt(10s), ::testing::Le(30s)));
}

TEST(HttpServer, SurvivesHandlersThatThrowOrForgeHeaders) {
    const Server server = serve([](const Incoming& request) {
        return request.path() == "/" ? throw std::runtime_error("oops")
                                     : Response{.headers = {{"A", "b\r\nC: d"}}};
    });
    EXPECT_EQ(direct_client().send({.url = server.url()}).value().status, 500);
    EXPECT_EQ(direct_client().send({.url = server.url() + "/forge"}).value().status, 500);
}

TEST(HttpServer, SaysWhyItCannotListen) {
    const Server first = serve(echo);
    EXPECT_TRUE(
        fails_with(Server::start({.listen = first.url().substr(7)}, {}), ErrorCode::other, "already in use"));
    for (const char* address : {"8080", ":8080", "127.0.0.1:99999", "http://127.0.0.1:80", "::1:80"}) {
        EXPECT_TRUE(is_invalid(Server::start({.listen = address}, {}), "is not HOST:PORT"));
    }
}

}  // namespace
}  // namespace holdfast::testing
