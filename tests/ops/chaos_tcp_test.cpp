#include <holdfast/ops/chaos.hpp>

#include "http/fixture.hpp"
#include "http/listener.hpp"

namespace holdfast::testing {
namespace {

/// A proxy in front of a server that sends back what it gets.
struct ChaosTcp : ::testing::Test {
    using Kind = ops::Fault::Kind;

    void mirror(const Socket& socket, const std::stop_token& /*stop*/) {
        std::array<char, 4096> buffer{};
        while (const std::size_t count = socket.read(buffer, SteadyTime::max()).value_or(0)) {
            received += count;
            std::ignore = socket.write({buffer.data(), count}, SteadyTime::max());
        }
    }

    std::atomic<std::size_t> received = 0;
    std::unique_ptr<Listener> upstream =
        Listener::start("127.0.0.1:0", {std::bind_front(&ChaosTcp::mirror, this), 10}).value();
    ops::ChaosProxy proxy =
        ops::ChaosProxy::start({.upstream = "tcp://" + upstream->address().text(), .admin = "127.0.0.1:0"})
            .value();
    RawConnection connection{proxy.port()};
};

TEST_F(ChaosTcp, RelaysBothWaysAtOnceAndPassesOnTheEnd) {
    const std::string bytes(8 << 20, 'x');
    const std::jthread sender([&] { connection.send(bytes).socket().finish_sending(); });
    EXPECT_TRUE(connection.receive() == bytes);
    EXPECT_EQ(proxy.chaos().stats().reply_bytes, bytes.size());
}

TEST_F(ChaosTcp, ForwardsAMatchingRequestAndDropsItsReply) {
    const Request order{
        "POST", proxy.admin_url(), {}, R"({"fault":"drop-reply","burstCount":1,"match":"EVAL"})"};
    ASSERT_TRUE(succeeds(direct_client().send(order).and_then(expect_success)));
    EXPECT_EQ(connection.send("PING").receive(4), "PING");
    EXPECT_EQ(connection.send("EVAL").receive(), "");
    EXPECT_EQ(received, 8);
    EXPECT_EQ(RawConnection(proxy.port()).send("EVAL").receive(4), "EVAL");
}

TEST_F(ChaosTcp, DelaysFlipsAndCuts) {
    check(proxy.chaos().add({.kind = Kind::latency, .count = 1, .latency = 30ms}));
    check(proxy.chaos().add({.kind = Kind::flip_request, .count = 1, .offset = 1}));
    check(proxy.chaos().add({.kind = Kind::cut_reply, .count = 1, .offset = 2}));
    const SteadyTime start = Clock::system().steady();
    EXPECT_EQ(connection.send("PING").receive(4), "P\xb6NG");
    EXPECT_GE(Clock::system().steady() - start, 30ms);
    EXPECT_EQ(connection.send("PING").receive(), "PI");
    EXPECT_TRUE(is_invalid(proxy.chaos().add({}), "no status"));
}

TEST_F(ChaosTcp, SwallowsEverythingUntilCleared) {
    check(proxy.chaos().add({.kind = Kind::black_hole}));
    connection.send("PING");
    ASSERT_TRUE(eventually([&] { return proxy.chaos().stats().faults == 1; }));
    EXPECT_TRUE(connection.socket().pause(20ms));
    proxy.chaos().clear();
    EXPECT_EQ(connection.receive(), "");
    EXPECT_EQ(received, 0);
    EXPECT_EQ(RawConnection(proxy.port()).send("PING").receive(4), "PING");
}

TEST_F(ChaosTcp, DisconnectsAnIdleConnection) {
    EXPECT_EQ(connection.send("PING").receive(4), "PING");
    ASSERT_TRUE(
        succeeds(direct_client().send({"POST", proxy.admin_url() + "/disconnect"}).and_then(expect_success)));
    EXPECT_EQ(connection.receive(), "");
    EXPECT_EQ(RawConnection(proxy.port()).send("PING").receive(4), "PING");
}

}  // namespace
}  // namespace holdfast::testing
