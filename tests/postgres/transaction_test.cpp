#include <barrier>

#include <holdfast/policy/shedder.hpp>

#include "postgres/fixture.hpp"
#include "postgres/own_connection.hpp"

namespace holdfast::testing {
namespace {

using Transactions = PostgresTest;

TEST_F(Transactions, CarryValuesBothWaysUnchanged) {
    const std::string text = "it's \"é\"; drop table things; --\\";
    const std::string bytes("\0\xff\\x", 4);
    const auto row = pool.query(
                             "select $1::text, $2::bytea, $3::bigint, $4::float8, $5::boolean, $6::text, "
                             "($7::text[])[2], ($8::bigint[])[2], $9::interval = '1.5s', ($7::text[])[3]",
                             {text, postgres::Bytes{bytes}, INT64_MIN, 0.1, true, std::optional<int>(),
                              Texts{"", text, "NULL"}, std::vector<std::int64_t>{1, -2}, Duration{1500}})
                         .value()[0];
    EXPECT_EQ(row.text(0), text);
    EXPECT_EQ(row.bytes(1), bytes);
    EXPECT_EQ(row.integer(2), INT64_MIN);
    EXPECT_EQ(row.real(3), 0.1);
    EXPECT_TRUE(row.boolean(4));
    EXPECT_TRUE(row.is_null(5));
    EXPECT_EQ(row.text(6), text);
    EXPECT_EQ(row.integer(7), -2);
    EXPECT_TRUE(row.boolean(8));
    EXPECT_EQ(row.text(9), "NULL");
    EXPECT_THROW(static_cast<void>(row.integer(0)), BadResult);
    EXPECT_THROW(static_cast<void>(row.text(10)), BadResult);
    EXPECT_TRUE(is_invalid(pool.query("select $1::text", {bytes}), "NUL"));

    const std::string large(8 << 20, 'x');
    const postgres::Statement echo{"select $1::text", {large}};
    EXPECT_TRUE(pool.batch({echo, echo}).value()[0].text(0) == large);
}

TEST_F(Transactions, CommitOnlyWhatSucceeds) {
    const auto after_adding = [&](std::string_view name, const std::function<Result<>(Transaction&)>& then) {
        return pool.transact(
            [&](Transaction& tx) { return add_thing(tx, name).and_then([&] { return then(tx); }); });
    };
    EXPECT_TRUE(
        fails_as(after_adding("a", [](auto&) { return fail(Error::rejected("no")); }), ErrorKind::rejected));
    EXPECT_TRUE(fails_as(after_adding("b", [](auto&) -> Result<> { throw std::runtime_error("x"); }),
                         ErrorKind::transient));
    const auto ignore_an_error = [](Transaction& tx) {
        EXPECT_FALSE(tx.query("select 1 / 0"));
        EXPECT_FALSE(tx.query(""));
        EXPECT_EQ(tx.sqlstate(), "22012");
        return Result<>();
    };
    EXPECT_TRUE(is_invalid(after_adding("c", ignore_an_error), "division by zero"));
    EXPECT_TRUE(is_invalid(after_adding("d", [](auto& tx) { return tx.defer("select 1 / 0"); }), "by zero"));
    EXPECT_EQ(things(), 0);

    EXPECT_TRUE(succeeds(after_adding("e", [](Transaction& tx) {
        EXPECT_TRUE(postgres::in_transaction());
        return tx.defer("insert into things values ('f')");
    })));
    EXPECT_FALSE(postgres::in_transaction());
    EXPECT_EQ(things(), 2);
    EXPECT_EQ(pool.query("update things set size = 1").value().affected(), 2U);
}

TEST_F(Transactions, NeverRerunForAConstraintOrAMistake) {
    execute("insert into things values ('a')");
    for (const auto& [sql, code] :
         std::map<std::string, ErrorCode>{{"insert into things values ('a')", ErrorCode::conflict},
                                          {"insert into things values ('b', -1)", ErrorCode::invalid_input},
                                          {"select $1::int", ErrorCode::other},
                                          {"copy things to stdout", ErrorCode::other},
                                          {"selec", ErrorCode::other}}) {
        int runs = 0;
        const auto work = [&](Transaction& tx) {
            ++runs;
            return tx.query(sql);
        };
        EXPECT_TRUE(fails_as(pool.transact(work), ErrorKind::permanent, code)) << sql;
        EXPECT_TRUE(fails_as(pool.transact(work), ErrorKind::permanent, code)) << sql;
        EXPECT_EQ(runs, 2) << sql;
    }
}

TEST_F(Transactions, RerunAfterASerializationFailureOrADeadlock) {
    execute("insert into things values ('0', 0), ('1', 0)");
    const auto collide = [&](const std::string& first, postgres::Isolation isolation) {
        std::barrier both(2);
        together(2, [&](int index) {
            bool is_first = true;
            const auto work = [&](Transaction& tx) {
                return tx.query(first, {index}).and_then([&](const auto&) {
                    if (std::exchange(is_first, false)) {
                        both.arrive_and_wait();
                    }
                    return tx.query("update things set size = size + 1 where name <> $1", {index});
                });
            };
            EXPECT_TRUE(succeeds(pool.transact(work, {.isolation = isolation})));
        });
    };
    const auto reruns = [&](const char* reason) {
        return metrics.value("holdfast_postgres_reruns_total", {{"pool", "default"}, {"reason", reason}});
    };
    collide("select size from things where name = $1", postgres::Isolation::serializable);
    EXPECT_GE(reruns("serialization"), 1);
    collide("select size from things where name = $1 for update", postgres::Isolation::read_committed);
    EXPECT_GE(reruns("deadlock"), 1);
    EXPECT_EQ(number("select sum(size) from things"), 4);
}

TEST_F(Transactions, RerunOnlySoOften) {
    int runs = 0;
    const Result<> result = open({.max_attempts = 3}).transact([&](Transaction& tx) {
        ++runs;
        return tx.script("do $$ begin raise serialization_failure; end $$");
    });
    ASSERT_TRUE(fails_as(result, ErrorKind::transient));
    EXPECT_TRUE(result.error().retried);
    EXPECT_EQ(runs, 3);
}

TEST_F(Transactions, DrawTheServersTimeoutsFromTheDeadline) {
    const std::string longest =
        "select max(setting::int) from pg_settings where name in ('statement_timeout', "
        "'idle_in_transaction_session_timeout')";
    const auto limit = pool.query(longest, {}, {.deadline = Deadline::after(4s)}).value()[0].integer(0);
    EXPECT_TRUE(limit > 0 && limit <= 4000) << limit;

    const auto sleep = [](const Pool& on, Deadline deadline) {
        return on.query("select pg_sleep(600)", {}, {.deadline = deadline});
    };
    EXPECT_TRUE(fails_with(sleep(open({.statement_timeout = 20ms}), {}), ErrorCode::timed_out, "57014"));
    EXPECT_TRUE(fails_with(sleep(pool, Deadline::after(0ms)), ErrorCode::timed_out, "before"));
    const auto sleep_within = [](Transaction& tx) { return tx.query("select pg_sleep(600)"); };
    EXPECT_TRUE(fails_as(open({.transaction_timeout = 100ms}).transact(sleep_within), ErrorKind::transient,
                         ErrorCode::timed_out));
    await_quiet();

    const OwnConnection holder(server().url());
    holder.run("begin; lock table things");
    EXPECT_TRUE(
        fails_with(open({.lock_timeout = 20ms}).query("table things"), ErrorCode::timed_out, "55P03"));
}

TEST_F(Transactions, DoNotCommitPastTheDeadline) {
    const auto dawdle = [](Transaction& tx) {
        return add_thing(tx, "late").map([&] {
            EXPECT_TRUE(eventually([&] { return tx.deadline().expired(); }));
        });
    };
    EXPECT_TRUE(fails_as(pool.transact(dawdle, {.deadline = Deadline::after(100ms)}), ErrorKind::transient,
                         ErrorCode::timed_out));
    EXPECT_EQ(things(), 0);
}

TEST_F(Transactions, ShareABoundedPoolWhoseGaugesDriveShedding) {
    const Pool small = open({.name = "small", .max_connections = 1, .max_waiting = 1});
    const auto shedder = policy::LoadShedder::create(
                             "database", {.thresholds = {2, 1}, .backlog = [&] { return small.waiting(); }})
                             .value();
    std::jthread waiter;
    check(small.transact([&](Transaction&) {
        EXPECT_TRUE(fails_as(small.query("select 1", {}, {.deadline = Deadline::after(20ms)}),
                             ErrorKind::refused, ErrorCode::overloaded));
        EXPECT_TRUE(shedder.acquire(1));
        waiter = std::jthread([&] { EXPECT_TRUE(succeeds(small.query("select 1"))); });
        EXPECT_TRUE(eventually([&] { return small.waiting() == 1; }));
        EXPECT_TRUE(fails_with(small.query("select 1"), ErrorCode::overloaded, "too many"));
        EXPECT_FALSE(shedder.acquire(1));
        EXPECT_EQ(metrics.value("holdfast_postgres_connections_in_use", {{"pool", "small"}}), 1);
        EXPECT_EQ(metrics.value("holdfast_postgres_connections_waiting", {{"pool", "small"}}), 1);
        return Result<>();
    }));
    waiter.join();
    EXPECT_EQ(small.in_use() + small.waiting(), 0U);

    const Pool three = open({.max_connections = 3});
    together(24, [&](int) {
        EXPECT_TRUE(
            succeeds(three.query("insert into things values (pg_backend_pid()) on conflict do nothing")));
    });
    EXPECT_LE(things(), 3);
}

TEST_F(Transactions, TakeOneRoundTripForEachQueryAndNoneForWhatIsDeferred) {
    const Pool proxied = open_proxied();
    const auto before = chaos().stats().requests;
    check(proxied.transact([](Transaction& tx) {
        return add_thing(tx, "a").and_then([&] { return postgres::publish(tx, {.topic = "t"}); });
    }));
    EXPECT_EQ(chaos().stats().requests - before, 2U);
}

TEST_F(Transactions, OutliveChangesUnderPreparedStatementsAndPrepareOnlySoMany) {
    const Pool one = open({.max_connections = 1});
    EXPECT_TRUE(succeeds(one.query("select * from things")));
    execute("alter table things add column more int");
    EXPECT_TRUE(succeeds(one.query("select * from things")));
    for (int value = 0; value < 300; ++value) {
        ASSERT_EQ(one.query("select " + std::to_string(value)).value()[0].integer(0), value);
    }
    EXPECT_EQ(one.query("select count(*) from pg_prepared_statements").value()[0].integer(0), 256);
}

TEST_F(Transactions, JoinTheUsersOwnAndLeaveNothingBehind) {
    const OwnConnection own(server().url());
    EXPECT_TRUE(is_invalid(Transaction::borrow(own.get()), "must be in a transaction"));
    EXPECT_TRUE(is_invalid(Transaction::borrow(nullptr), "must be in a transaction"));
    for (const char* end : {"rollback", "commit"}) {
        Transaction tx = own.begin();
        check(add_thing(tx, "a"));
        check(postgres::publish(tx, {.topic = "t"}));
        EXPECT_EQ(own.run("show statement_timeout"), "0");
        EXPECT_EQ(things(), 0);
        own.run(end);
        EXPECT_FALSE(tx.query("select 1"));
    }
    EXPECT_EQ(number("select count(*) from things, holdfast.outbox"), 1);
    EXPECT_EQ(own.run("select count(*) from pg_prepared_statements"), "0");
    EXPECT_EQ(PQisnonblocking(own.get()), 0);

    EXPECT_TRUE(
        fails_with(own.begin(Deadline::after(20ms)).query("select pg_sleep(0.2)"), ErrorCode::timed_out));
    EXPECT_EQ(PQstatus(own.get()), CONNECTION_BAD);
}

TEST_F(Transactions, KeepPasswordsOutOfErrors) {
    execute("create role clerk login password 'right'");
    const std::string at = "@127.0.0.1:" + std::to_string(server().port()) + "/postgres";
    EXPECT_TRUE(succeeds(open({}, "postgresql://clerk:right" + at).query("select 1")));
    for (const std::string& url : {"postgresql://clerk:sesame" + at, "postgresql://clerk:x@sesame" + at,
                                   "postgresql://clerk:1/sesame" + at, "postgresql://clerk:sesame/x" + at,
                                   "postgresql://clerk:sesame%zz" + at, "mysql://clerk:sesame" + at,
                                   std::string("password=open sesame")}) {
        const auto result =
            Pool::open(url).and_then([](const Pool& opened) { return opened.query("select 1"); });
        ASSERT_FALSE(result) << url;
        EXPECT_EQ(result.error().kind, ErrorKind::permanent) << url;
        EXPECT_THAT(result.error().message, Not(HasSubstr("sesame")));
    }
    EXPECT_TRUE(is_invalid(Pool::open(server().url(), {.max_connections = 0}), "max_connections"));
}

}  // namespace
}  // namespace holdfast::testing
