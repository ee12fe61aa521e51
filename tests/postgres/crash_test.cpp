// To the database, a client that crashes is one whose connection ends. So each protocol is cut off before and
// after each of its round trips in turn, and then taken up by another client.

#include <csignal>

#include <holdfast/postgres/idempotency.hpp>
#include <holdfast/postgres/inbox.hpp>

#include "postgres/fixture.hpp"
#include "postgres/pool_state.hpp"

namespace holdfast::testing {
namespace {

class Crashes : public PostgresTest {
protected:
    /// Runs `protocol` on a pool that breaks at each step in turn, and then `recover`. Returns how many steps
    /// it broke at.
    int at_each_step(const std::function<void(const Pool&)>& protocol, const std::function<void()>& recover,
                     std::uint32_t attempts = 1) {
        for (int step = 0;; ++step) {
            name = "step " + std::to_string(step);
            SCOPED_TRACE(name);
            execute("delete from things");
            const Pool doomed = open_proxied({.max_attempts = attempts});
            doomed.state().next_cleaning = SteadyTime::max();
            const auto faults = chaos().stats().faults;
            ops::Fault fault{.kind = ops::Fault::Kind::drop_reply,
                             .count = 1,
                             .skip = static_cast<std::uint64_t>(step / 2)};
            if (step % 2 == 0) {
                fault.kind = ops::Fault::Kind::cut_request;
                fault.offset = 0;
            }
            check(chaos().add(fault));
            protocol(doomed);
            chaos().clear();
            await_quiet();
            recover();
            if (chaos().stats().faults == faults) {
                return step;
            }
        }
    }

    Result<postgres::Answer> once(const Pool& on, const Result<http::Response>& reply = {}) const {
        return postgres::run_once(on, {.key = name}, [&](Transaction& tx) {
            return add_thing(tx, name).and_then([&] { return reply; });
        });
    }

    Result<bool> receive(const Pool& on) const {
        return postgres::receive_once(on, {"victim", name},
                                      [&](Transaction& tx) { return add_thing(tx, name); });
    }

    /// The other system is played by `things`, outside the key's transactions.
    Result<postgres::Answer> leased(const Pool& on, bool reconciles) const {
        postgres::LeaseOptions options;
        if (reconciles) {
            options.reconcile = [&](const Deadline&) {
                return things() > 0 ? std::optional(http::Response{}) : std::nullopt;
            };
        }
        const auto send = [&](const Deadline&) {
            execute("insert into things values (gen_random_uuid())");
            return http::Response{};
        };
        return postgres::run_leased(on, {.key = name}, send, options);
    }

    void end_leases() const {
        execute("update holdfast.idempotency set lease_until = now() where state = 'started'");
    }

    std::string name;
};

TEST_F(Crashes, LeaveACommandAndItsKeyBothOrNeither) {
    const auto attempt = [&](const Pool& doomed) {
        const auto answer = once(doomed);
        EXPECT_TRUE(answer || fails_as(answer, ErrorKind::transient));
    };
    const auto repeat = [&] {
        const bool was_done = things() == 1;
        EXPECT_EQ(once(pool).value().replayed, was_done);
        EXPECT_EQ(things(), 1);
    };
    EXPECT_EQ(at_each_step(attempt, repeat), 6);
}

TEST_F(Crashes, LeaveNothingOfAFailedCommandButItsAnswer) {
    const auto attempt = [&](const Pool& on) { return once(on, fail(Error::rejected("no"))); };
    const auto repeat = [&] {
        EXPECT_EQ(attempt(pool).value().reply.error().message, "no");
        EXPECT_EQ(things(), 0);
    };
    EXPECT_EQ(at_each_step(attempt, repeat), 8);
}

TEST_F(Crashes, NeverSendLeasedWorkAgainBlindly) {
    const auto repeat = [&] {
        const auto sent = things();
        const auto state = postgres::key_state(pool, "", name).value();
        if (state == postgres::KeyState::started) {
            EXPECT_TRUE(fails_as(leased(pool, true), ErrorKind::throttled, ErrorCode::conflict));
            end_leases();
            EXPECT_TRUE(fails_as(leased(pool, false), ErrorKind::unknown_outcome));
            EXPECT_EQ(things(), sent);
        } else {
            EXPECT_EQ(state, sent == 1 ? std::optional(postgres::KeyState::completed) : std::nullopt);
        }
        EXPECT_EQ(leased(pool, true).value().replayed, sent == 1);
        EXPECT_EQ(things(), 1);
    };
    EXPECT_EQ(at_each_step([&](const Pool& doomed) { return leased(doomed, false); }, repeat), 8);
}

TEST_F(Crashes, OfOneConnectionDoNotTroubleALeasedCall) {
    const auto call = [&](const Pool& on) { EXPECT_TRUE(succeeds(leased(on, false))); };
    EXPECT_EQ(at_each_step(call, [&] { EXPECT_EQ(things(), 1); }, 3), 8);
}

TEST_F(Crashes, GiveAMessageOneEffect) {
    const auto attempt = [&](const Pool& doomed) {
        const auto received = receive(doomed);
        EXPECT_TRUE(received || fails_as(received, ErrorKind::transient));
    };
    const auto redeliver = [&] {
        const bool was_done = things() == 1;
        EXPECT_EQ(receive(pool).value(), !was_done);
        EXPECT_EQ(things(), 1);
    };
    EXPECT_EQ(at_each_step(attempt, redeliver), 6);
}

TEST_F(Crashes, LeaveAChangeAndItsEventBothOrNeither) {
    const auto write = [&](const Pool& doomed) {
        return doomed.transact([&](Transaction& tx) {
            return add_thing(tx, name).and_then([&] { return postgres::publish(tx, {.topic = "t"}); });
        });
    };
    const auto deliver = [&] {
        RecordingSink sink;
        EXPECT_EQ(drain(pool, sink).delivered, static_cast<std::uint64_t>(things()));
    };
    EXPECT_EQ(at_each_step(write, deliver), 4);
}

TEST_F(Crashes, OfARelaysConnectionsLoseAndDoubleNoJob) {
    const TempFolder folder;
    const Client client = Client::open(folder / "jobs.db").value();
    const auto sink = postgres::queue_sink(client);
    const auto deliver = [&](const Pool& doomed) {
        execute("insert into holdfast.outbox (topic, key, payload) select '" + name +
                "', 'k', to_json(n) from generate_series(1, 3) n");
        drain(doomed, *sink);
    };
    const auto look = [&] {
        Texts payloads;
        const auto jobs = client.queue(name).list({.state = JobState::waiting}).value();
        for (const JobRecord& job : jobs) {
            payloads.push_back(job.data);
        }
        EXPECT_EQ(payloads, counting(3));
    };
    // Connecting, listening, finding, claiming, reading, settling, and finding nothing.
    EXPECT_GE(at_each_step(deliver, look), 14);
}

TEST_F(Crashes, OfARealProcessEndTheSameWay) {
    const auto kill_within = [&](const std::string& protocol) {
        name = protocol;
        execute("delete from things");
        EXPECT_EQ(run_process({HOLDFAST_BINARY_DIR "/bin/postgres-victim", server().url(), name}).status,
                  128 + SIGKILL);
        await_quiet();
    };
    kill_within("once");
    EXPECT_TRUE(succeeds(once(pool).value().reply));
    kill_within("inbox");
    EXPECT_TRUE(receive(pool).value());
    kill_within("leased");
    end_leases();
    EXPECT_TRUE(fails_as(leased(pool, false), ErrorKind::unknown_outcome));
    EXPECT_TRUE(leased(pool, true).value().replayed);
    EXPECT_EQ(things(), 1);
}

}  // namespace
}  // namespace holdfast::testing
