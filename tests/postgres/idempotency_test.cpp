#include <holdfast/postgres/idempotency.hpp>

#include "postgres/fixture.hpp"
#include "postgres/own_connection.hpp"

namespace holdfast::testing {
namespace {

using postgres::Answer;
using postgres::KeyState;
using Reply = Result<http::Response>;

class Keys : public PostgresTest {
protected:
    /// Adds a thing, and replies as told.
    postgres::Command command(const Reply& reply = {}) {
        return [this, reply](Transaction& tx) {
            return add_thing(tx, std::to_string(++runs)).and_then([&] { return reply; });
        };
    }
    Result<Answer> once(const postgres::IdempotencyKey& named, const Reply& reply = {}) {
        return postgres::run_once(pool, named, command(reply));
    }
    Result<Answer> leased(const Reply& reply = {}, const postgres::LeaseOptions& options = {}) {
        const auto work = [&](const Deadline&) {
            ++runs;
            return reply;
        };
        return postgres::run_leased(pool, key, work, options);
    }
    std::optional<KeyState> state() const { return postgres::key_state(pool, key.tenant, key.key).value(); }
    void lose_track() {
        ASSERT_TRUE(fails_as(leased(fail(Error::unknown_outcome("?"))), ErrorKind::unknown_outcome));
    }

    postgres::IdempotencyKey key{.tenant = "acme", .key = "k", .request = "order 1"};
    std::atomic<int> runs = 0;
};

TEST_F(Keys, ReplayByteForByte) {
    const http::Response response{.status = 201,
                                  .headers = {{"B", "2"}, {"A", ""}, {"B", "caf\xe9"}},
                                  .body = std::string("{\"b\": 1.0,\"a\":\"\\u0000\"}\0\xff", 25)};
    EXPECT_FALSE(once(key, response).value().replayed);
    const Answer again = once(key).value();
    EXPECT_TRUE(again.replayed);
    EXPECT_EQ(again.reply->status, 201);
    EXPECT_EQ(again.reply->headers, response.headers);
    EXPECT_EQ(again.reply->body, response.body);
    EXPECT_EQ(state(), KeyState::completed);
    EXPECT_EQ(runs, 1);
}

TEST_F(Keys, BelongToOneTenantAndRequestUntilTheyExpire) {
    once(key).value();
    EXPECT_TRUE(fails_as(once({"acme", "k", "order 2"}), ErrorKind::permanent, ErrorCode::conflict));
    EXPECT_FALSE(once({"other", "k", "order 2", 1ms}).value().replayed);
    EXPECT_TRUE(eventually([&] { return !postgres::key_state(pool, "other", "k").value(); }));
    EXPECT_FALSE(once({"other", "k", "order 3"}).value().replayed);
    EXPECT_TRUE(once({"other", "k", "order 3"}).value().replayed);
    EXPECT_TRUE(is_invalid(once({"acme", ""}), "cannot be empty"));
    EXPECT_EQ(runs, 3);
}

TEST_F(Keys, ReplayFinalFailuresWhoseChangesAreUndone) {
    execute("insert into things values ('taken')");
    const std::string clash = "insert into things values ('taken')";
    const std::vector<postgres::Command> commands{
        command(fail(Error::rejected("card declined"))),
        command(http::Response{.headers = {{"A", "1\r\nB: 2"}}}),
        [&](Transaction& tx) { return tx.query(clash).and_then([](const auto&) { return Reply(); }); },
        [&](Transaction& tx) { return tx.defer(clash).and_then([] { return Reply(); }); },
        [&](Transaction& tx) {
            return tx.defer(clash).and_then([] { return Reply(fail(Error::rejected("no"))); });
        },
        [](Transaction&) -> Reply { throw BadResult(Error::not_found("no such quote")); }};
    for (std::size_t index = 0; index < commands.size(); ++index) {
        const std::string name = std::to_string(index);
        const Reply first = postgres::run_once(pool, {.key = name}, commands[index]).value().reply;
        ASSERT_FALSE(first) << index;
        const Reply again = once({.key = name}).value().reply;
        ASSERT_TRUE(fails_as(again, first.error().kind, first.error().code)) << index;
        EXPECT_EQ(again.error().message, first.error().message);
    }
    EXPECT_EQ(once(key, http::Response{.status = 409}).value().reply->status, 409);
    EXPECT_EQ(once(key).value().reply->status, 409);
    EXPECT_EQ(state(), KeyState::failed_final);
    EXPECT_EQ(things(), 1);
}

TEST_F(Keys, RunAgainAfterAFailureThatMayPass) {
    EXPECT_TRUE(fails_as(once(key, fail(Error::transient("later"))), ErrorKind::transient));
    EXPECT_EQ(once(key, http::Response{.status = 503}).value().reply->status, 503);
    EXPECT_EQ(things(), 0);
    bool is_first = true;
    const auto misreading_bad_luck = [&](Transaction& tx) -> Reply {
        if (std::exchange(is_first, false) && !tx.script("do $$ begin raise deadlock_detected; end $$")) {
            return http::Response{.status = 500};
        }
        return command()(tx);
    };
    EXPECT_EQ(postgres::run_once(pool, key, misreading_bad_luck).value().reply->status, 200);
    EXPECT_EQ(things(), 1);
}

TEST_F(Keys, RunOnceFor64CallsAtATime) {
    using postgres::Isolation;
    const std::vector<std::function<Result<Answer>()>> ways{
        [&] { return once(key); }, [&] { return once(key, fail(Error::rejected("no"))); },
        [&] { return leased(); },
        [&] { return postgres::run_once(pool, key, command(), {.isolation = Isolation::serializable}); }};
    for (const auto& call : ways) {
        const std::string name = std::to_string(&call - ways.data());
        key.key = name;
        runs = 0;
        execute("delete from things");
        std::atomic<int> firsts = 0;
        together(64, [&](int) {
            const Result<Answer> answer = call();
            EXPECT_TRUE(answer || fails_as(answer, ErrorKind::throttled, ErrorCode::conflict))
                << answer.error().message;
            firsts += answer && !answer->replayed ? 1 : 0;
        });
        EXPECT_EQ(firsts, 1);
        // Under a snapshot, a second run may begin, but cannot commit.
        EXPECT_EQ(&call == &ways.back() ? things() : runs.load(), 1);
    }
}

TEST_F(Keys, WorkInTheUsersOwnTransaction) {
    const OwnConnection own(server().url());
    for (const char* end : {"rollback", "commit"}) {
        Transaction tx = own.begin();
        check(add_thing(tx, "before"));
        EXPECT_FALSE(
            postgres::run_once(tx, {.key = "bad"}, command(fail(Error::rejected("no")))).value().reply);
        EXPECT_FALSE(postgres::run_once(tx, key, command()).value().replayed);
        EXPECT_TRUE(fails_as(once(key), ErrorKind::throttled, ErrorCode::conflict));
        own.run(end);
    }
    EXPECT_TRUE(once(key).value().replayed);
    EXPECT_TRUE(once({.key = "bad"}).value().replayed);
    EXPECT_EQ(things(), 2);
}

TEST_F(Keys, NestWithinEachOther) {
    const auto outer = [&](Transaction& tx) -> Reply {
        HOLDFAST_TRY(add_thing(tx, "outer"));
        HOLDFAST_TRY(postgres::run_once(tx, {.key = "inner"}, command()));
        return fail(Error::rejected("no"));
    };
    EXPECT_FALSE(postgres::run_once(pool, key, outer).value().reply);
    EXPECT_EQ(things(), 0);
    EXPECT_FALSE(once({.key = "inner"}).value().replayed);
}

TEST_F(Keys, AreNotFooledByAnOldSnapshot) {
    const OwnConnection own(server().url());
    own.run("begin isolation level repeatable read; select 1");
    once(key).value();
    Transaction tx = Transaction::borrow(own.get()).value();
    EXPECT_TRUE(fails_with(postgres::run_once(tx, key, command()), ErrorCode::other, "40001"));
    EXPECT_EQ(own.run("commit"), "ROLLBACK");
    EXPECT_EQ(things(), 1);
}

TEST_F(Keys, GoThroughTheirStatesUnderALease) {
    EXPECT_EQ(state(), std::nullopt);
    EXPECT_TRUE(fails_as(leased(fail(Error::refused("the breaker is open"))), ErrorKind::refused));
    EXPECT_EQ(state(), KeyState::failed_retryable);
    const auto look_around = [&](const Deadline& deadline) -> Reply {
        EXPECT_EQ(pool.in_use(), 0U);
        EXPECT_LE(deadline.left(), 30s);
        EXPECT_EQ(state(), KeyState::started);
        EXPECT_TRUE(fails_as(leased(), ErrorKind::throttled, ErrorCode::conflict));
        return fail(Error::timed_out("no reply"));
    };
    EXPECT_TRUE(fails_as(postgres::run_leased(pool, key, look_around), ErrorKind::unknown_outcome,
                         ErrorCode::timed_out));
    EXPECT_EQ(state(), KeyState::unknown);
    EXPECT_TRUE(fails_as(leased(), ErrorKind::unknown_outcome));
    EXPECT_TRUE(fails_as(once(key), ErrorKind::unknown_outcome));
    EXPECT_EQ(runs, 1);

    EXPECT_TRUE(
        fails_as(leased(fail(Error::transient("not sent")), {.idempotent = true}), ErrorKind::transient));
    EXPECT_EQ(state(), KeyState::unknown);
    EXPECT_FALSE(leased(fail(Error::rejected("no")), {.idempotent = true}).value().reply);
    EXPECT_EQ(leased().value().reply.error().message, "no");
    EXPECT_EQ(runs, 3);
    EXPECT_TRUE(is_invalid(pool.transact([&](Transaction&) { return leased(); }), "inside a transaction"));
}

TEST_F(Keys, AreReconciledBeforeAnythingIsSentAgain) {
    const auto finding = [](const Result<std::optional<http::Response>>& found) {
        return postgres::LeaseOptions{.reconcile = [found](const Deadline&) { return found; }};
    };
    lose_track();
    EXPECT_TRUE(
        fails_as(leased({}, finding(fail(Error::permanent("cannot ask")))), ErrorKind::unknown_outcome));
    EXPECT_EQ(leased({}, finding(http::Response{.body = "found"})).value().reply->body, "found");
    EXPECT_EQ(leased().value().reply->body, "found");
    EXPECT_EQ(runs, 1);

    key.key = "never arrived";
    lose_track();
    EXPECT_FALSE(leased({}, finding(std::nullopt)).value().replayed);
    EXPECT_EQ(runs, 3);
}

TEST_F(Keys, AreResolvedOnlyWhenUnknown) {
    EXPECT_TRUE(fails_with(postgres::resolve_key(pool, key, {}), ErrorCode::not_found));
    lose_track();
    check(postgres::resolve_key(pool, key, std::nullopt));
    lose_track();
    check(postgres::resolve_key(pool, {"acme", "k"}, http::Response{.body = "by hand"}));
    EXPECT_EQ(leased().value().reply->body, "by hand");
    EXPECT_TRUE(fails_with(postgres::resolve_key(pool, key, {}), ErrorCode::conflict, "completed"));
    EXPECT_EQ(runs, 2);
}

TEST_F(Keys, TakeALateAnswerUnlessTakenOver) {
    for (const bool is_taken_over : {false, true}) {
        key.key = is_taken_over ? "taken" : "left";
        const auto slow = [&](const Deadline&) -> Reply {
            EXPECT_TRUE(eventually([&] { return state() == KeyState::unknown; }));
            EXPECT_EQ(leased(http::Response{.body = "second"}, {.idempotent = is_taken_over}).has_value(),
                      is_taken_over);
            return http::Response{.body = "first"};
        };
        EXPECT_EQ(postgres::run_leased(pool, key, slow, {.lease = 250ms}).has_value(), !is_taken_over);
        EXPECT_EQ(leased().value().reply->body, is_taken_over ? "second" : "first");
    }
}

}  // namespace
}  // namespace holdfast::testing
