#include "postgres/fixture.hpp"

namespace holdfast::testing {
namespace {

class Outages : public PostgresTest {
protected:
    Result<> add_counted(const Pool& on, const postgres::TransactionOptions& options = {}) {
        return on.transact([&](Transaction& tx) { return add_thing(tx, std::to_string(++runs)); }, options);
    }

    /// BEGIN and the insert are the first flight, and COMMIT the second.
    void break_flight(std::uint64_t number, ops::Fault::Kind kind) {
        check(chaos().add({.kind = kind, .count = 1, .skip = number - 1}));
    }

    int runs = 0;
};

TEST_F(Outages, AConnectionLostBeforeCommitMeansARerun) {
    const Pool proxied = open_proxied();
    break_flight(1, ops::Fault::Kind::drop_reply);
    EXPECT_TRUE(succeeds(add_counted(proxied)));
    EXPECT_EQ(runs, 2);
    EXPECT_EQ(things(), 1);
}

TEST_F(Outages, ASessionThatEndedBeforeCommitLeavesNoDoubt) {
    EXPECT_TRUE(succeeds(pool.transact([&](Transaction& tx) -> Result<> {
        HOLDFAST_TRY(add_thing(tx, "a"));
        if (++runs == 1) {
            const auto pid = HOLDFAST_TRY(tx.query("select pg_backend_pid()"))[0].integer(0);
            HOLDFAST_TRY(pool.query("select pg_terminate_backend($1, 30000)", {pid}));
        }
        return {};
    })));
    EXPECT_EQ(runs, 2);
    EXPECT_EQ(things(), 1);
}

TEST_F(Outages, ACommitWhoseReplyIsLostIsAnUnknownOutcome) {
    const Pool proxied = open_proxied();
    break_flight(2, ops::Fault::Kind::drop_reply);
    EXPECT_TRUE(fails_as(add_counted(proxied), ErrorKind::unknown_outcome));
    EXPECT_EQ(runs, 1);
    EXPECT_EQ(things(), 1);

    proxied.query("select 1").value();
    break_flight(2, ops::Fault::Kind::drop_reply);
    EXPECT_TRUE(succeeds(add_counted(proxied, {.idempotent = true})));
    EXPECT_EQ(runs, 3);
}

TEST_F(Outages, ARerunThatFailsLeavesTheFirstOutcomeUnknown) {
    const Pool proxied = open_proxied();
    break_flight(1, ops::Fault::Kind::drop_reply);
    EXPECT_TRUE(fails_as(proxied.query("insert into things values ('a')", {}, {.idempotent = true}),
                         ErrorKind::unknown_outcome));
}

TEST_F(Outages, DroppedPacketsHoldNobodyPastTheDeadline) {
    for (const std::uint64_t flight : {1U, 2U}) {
        const Pool proxied = open_proxied();
        break_flight(flight, ops::Fault::Kind::black_hole);
        EXPECT_TRUE(fails_as(add_counted(proxied, {.deadline = Deadline::after(250ms)}),
                             flight == 1 ? ErrorKind::transient : ErrorKind::unknown_outcome,
                             ErrorCode::timed_out));
        // The server frees the locks by itself, though it never hears of the end.
        await_quiet();
        chaos().clear();
    }
    EXPECT_EQ(things(), 0);
}

TEST_F(Outages, AFrozenServerHoldsNobodyPastTheDeadline) {
    const Pool unconnected = open();
    const auto soon = [] {
        return postgres::TransactionOptions{.deadline = Deadline::after(100ms), .read_only = true};
    };
    server().freeze();
    // More than the socket's buffers take.
    const auto sending = pool.query("select $1::text", {std::string(16 << 20, 'x')}, soon());
    const auto connecting = unconnected.query("select 1", {}, soon());
    server().thaw();
    EXPECT_TRUE(fails_as(sending, ErrorKind::transient, ErrorCode::timed_out));
    EXPECT_TRUE(fails_as(connecting, ErrorKind::transient, ErrorCode::timed_out));
    EXPECT_TRUE(succeeds(unconnected.query("select 1")));
}

TEST_F(Outages, PoolsAndRelaysOutlastAKilledServer) {
    const Pool idle = open();
    EXPECT_TRUE(succeeds(add_counted(idle)));
    RecordingSink sink;
    const std::jthread relay = start_relay(pool, sink);
    publish({.topic = "t", .payload = "1"});
    ASSERT_TRUE(sink.comes_to(1));

    server().kill();
    EXPECT_TRUE(fails_as(add_counted(open()), ErrorKind::transient));
    server().start();

    // In one flight with its COMMIT, which a dead connection would have put in doubt.
    EXPECT_TRUE(succeeds(idle.query("insert into holdfast.outbox (topic, payload) values ('t', '2')")));
    EXPECT_TRUE(eventually([&] { return first_of_each(sink.payloads()) == counting(2); }));
    EXPECT_EQ(things(), 1);
}

}  // namespace
}  // namespace holdfast::testing
