#include <set>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

#include <holdfast/http/async.hpp>

#include "http/fixture.hpp"
#include "http/listener.hpp"

namespace holdfast::testing {
namespace {

/// Echoes, except that it never answers /hang and closes on /drop.
struct HttpClient : PolicyTest {
    std::atomic<int> requests = 0;
    Server server =
        Server::start({}, [this](Exchange& exchange) {
            ++requests;
            if (exchange.request().path() == "/hang") {
                exchange.pause(1min);
            }
            exchange.request().path() == "/" ? buffered(echo, 64 << 20)(exchange) : exchange.abort();
        }).value();
};

TEST_F(HttpClient, KeepsItsConnectionAndSendsHeadersAsGiven) {
    std::set<std::thread::id> connections;
    const Server observer = serve([&](const Incoming& request) {
        connections.insert(std::this_thread::get_id());
        EXPECT_EQ(request.target, "/a/../b%2f%C3?x=%2B+");
        EXPECT_EQ(request.query("x"), "+ ");
        EXPECT_EQ(request.headers, (Headers{{"Host", "bucket"}, {"Empty", ""}}));
        return Response{.status = 404, .headers = {{"ETag", "1"}}, .body = "none"};
    });
    const Client client = direct_client();
    for (const char* method : {"GET", "HEAD", "DELETE"}) {
        const Response reply =
            client
                .send({method, observer.url() + "/a/../b%2f%C3?x=%2B+", {{"Host", "bucket"}, {"Empty", ""}}})
                .value();
        EXPECT_EQ(reply.status, 404);
        EXPECT_EQ(find_header(reply.headers, "etag"), "1");
        EXPECT_EQ(reply.body, std::string_view(method) == "HEAD" ? "" : "none");
    }
    EXPECT_EQ(connections.size(), 1);
}

TEST_F(HttpClient, StreamsBothWaysPastItsLimitForCollectedBodies) {
    const Client client = direct_client({.max_body_bytes = 1000});
    const std::string whole(3 << 20, 'x');
    for (const auto size : {std::optional<std::uint64_t>(whole.size()), std::optional<std::uint64_t>()}) {
        std::size_t sent = 0;
        std::string received;
        const auto source = [&](std::span<char> buffer) {
            const std::size_t count = whole.copy(buffer.data(), buffer.size(), sent);
            sent += count;
            return count;
        };
        const auto sink = [&](std::string_view bytes) {
            received += bytes;
            return Result<>();
        };
        EXPECT_TRUE(succeeds(client.send(
            {.method = "PUT", .url = server.url(), .source = source, .source_size = size, .sink = sink})));
        EXPECT_TRUE(received == whole);
    }
    EXPECT_TRUE(fails_with(client.send({.method = "PUT", .url = server.url(), .body = whole}),
                           ErrorCode::other, "over the limit"));
    EXPECT_TRUE(is_invalid(client.send({.method = "PUT",
                                        .url = server.url(),
                                        .source = [](auto) { return std::size_t{0}; },
                                        .source_size = 5}),
                           "after 0 of 5 bytes"));
    EXPECT_EQ(kind_of(client.send({.method = "PUT",
                                   .url = server.url(),
                                   .body = "x",
                                   .sink = [](auto) { return fail(Error::rejected("")); }})),
              "rejected");
}

TEST_F(HttpClient, KnowsWhenNothingWasSent) {
    const std::string closed = serve(echo).url();
    // A label this long cannot be put in a DNS query, so its lookup fails on this machine.
    for (const std::string& url : {closed, "http://" + std::string(64, 'a') + ".invalid/"}) {
        const auto reply = direct_client().send({.method = "POST", .url = url + "?signature=secret"});
        EXPECT_EQ(kind_of(reply), "transient");
        EXPECT_THAT(reply.error().message, ::testing::Not(::testing::HasSubstr("secret")));
    }
    Address silent{"127.0.0.1"};
    const Socket never_accepts = Socket::listen(silent, -1).value();
    const auto reply = direct_client({.connect_timeout = 20ms}).send({.url = "https://" + silent.text()});
    EXPECT_TRUE(fails_with(reply, ErrorCode::timed_out, "nothing was sent"));
}

TEST_F(HttpClient, NeverResendsOnAReusedConnection) {
    const Client client = direct_client();
    for (const std::string_view body : {"", "order"}) {
        ASSERT_TRUE(succeeds(client.send({.url = server.url()})));
        requests = 0;
        EXPECT_EQ(kind_of(client.send({.method = "POST", .url = server.url() + "/drop", .body = body})),
                  "unknown_outcome");
        EXPECT_EQ(requests, 1);
    }
}

TEST_F(HttpClient, TakesHalfAReplyForNone) {
    for (const std::string_view half :
         {"HTTP/1.1 200 OK\r\nA: b\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc"}) {
        const auto answer = [&](const Socket& socket, const std::stop_token&) {
            std::array<char, 1000> request{};
            EXPECT_TRUE(socket.read(request, from_now(30s)) && socket.write(half, from_now(30s)));
        };
        const auto listener = Listener::start("127.0.0.1:0", {answer, 1}).value();
        EXPECT_EQ(kind_of(direct_client().send({.url = "http://" + listener->address().text()})),
                  "unknown_outcome");
    }
}

TEST_F(HttpClient, TimesOutAndStops) {
    const Request request{.url = server.url() + "/hang"};
    {
        const std::jthread caller([&](const std::stop_token& stop) {
            EXPECT_EQ(kind_of(direct_client().send({.url = request.url, .stop = stop})), "cancelled");
        });
        ASSERT_TRUE(eventually([&] { return requests == 1; }));
    }
    EXPECT_TRUE(fails_with(direct_client({.stall_timeout = 20ms}).send(request), ErrorCode::timed_out,
                           "no byte moved for 20ms (the outcome is unknown)"));
    EXPECT_TRUE(fails_with(direct_client({.total_timeout = 20ms}).send(request), ErrorCode::timed_out,
                           "not done within 20ms"));
    const auto call = [&](const Attempt& attempt) { return direct_client().send(within(attempt, request)); };
    EXPECT_TRUE(fails_with(make_live({.timeout = 20ms}).run({}, call), ErrorCode::timed_out));
}

TEST_F(HttpClient, RefusesWhatCouldForgeARequest) {
    const Client client = direct_client();
    EXPECT_TRUE(
        is_invalid(client.send({.url = server.url(), .headers = {{"A", "b\r\nC: d"}}}), "control character"));
    EXPECT_TRUE(is_invalid(client.send({.method = "GET /", .url = server.url()}), "method"));
    EXPECT_TRUE(is_invalid(client.send({.url = "file:///dev/null"}), "not http"));
    EXPECT_TRUE(is_invalid(client.send({.url = server.url() + "/a b"}), "not a URL"));
    EXPECT_EQ(requests, 0);
}

TEST_F(HttpClient, GoesThroughAProxy) {
    std::string asked;
    const auto answer = [&](const Socket& socket, const std::stop_token&) {
        asked.resize(1000);
        EXPECT_TRUE(socket.read(asked, from_now(30s)) &&
                    socket.write("HTTP/1.1 204 -\r\n\r\n", from_now(30s)));
    };
    auto proxy = Listener::start("127.0.0.1:0", {answer, 1}).value();
    EXPECT_EQ(Client::create({.proxy = "http://" + proxy->address().text()})
                  ->send({.url = server.url()})
                  .value()
                  .status,
              204);
    proxy.reset();
    EXPECT_THAT(asked, ::testing::StartsWith("GET " + server.url() + "/ HTTP/1.1"));
}

TEST_F(HttpClient, ServesCoroutinesAndStopsWhenTheyAreCancelled) {
    const Client client = direct_client({.max_started = 2});
    boost::asio::io_context context;
    boost::asio::cancellation_signal cancel;
    std::vector<std::string> ends;
    const auto note = [&](const std::exception_ptr&, const Result<Response>& reply) {
        ends.emplace_back(reply ? reply->body : kind_of(reply));
        if (reply) {
            cancel.emit(boost::asio::cancellation_type::terminal);
        }
    };
    co_spawn(context, send_async(client, {.url = server.url() + "/hang"}),
             bind_cancellation_slot(cancel.slot(), note));
    co_spawn(context, send_async(client, {.method = "POST", .url = server.url(), .body = "hello"}), note);
    context.run();
    EXPECT_THAT(ends, ::testing::ElementsAre("hello", "cancelled"));
}

TEST_F(HttpClient, BoundsWhatIsStartedAndCancelsItAtItsEnd) {
    std::vector<std::string_view> ends;
    {
        const Client client = direct_client({.max_started = 1});
        for (int count = 0; count < 2; ++count) {
            client.start({.url = server.url() + "/hang"},
                         [&](const auto& reply) { ends.push_back(kind_of(reply)); });
        }
    }
    EXPECT_THAT(ends, ::testing::ElementsAre("refused", "cancelled"));
}

}  // namespace
}  // namespace holdfast::testing
