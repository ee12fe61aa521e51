#include <array>

#include "postgres/fixture.hpp"

namespace holdfast::testing {
namespace {

using Schema = PostgresTest;

TEST_F(Schema, IsMadeOnceWhenManyStartTogether) {
    const auto versions = number("select count(*) from holdfast.migrations");
    execute("drop schema holdfast cascade");
    together(8, [&](int) { EXPECT_TRUE(succeeds(postgres::migrate(open()))); });
    EXPECT_EQ(number("select count(*) from holdfast.migrations"), versions);
}

TEST_F(Schema, TakesOnlyNewStepsAndAllOrNone) {
    constexpr auto steps = std::to_array<std::string_view>(
        {"insert into things values ('1'); insert into things values ('2')",
         "insert into things values ('3')", "insert into things values ('4')", "select nonsense"});
    const auto up_to = [&](std::size_t count) {
        return postgres::migrate(pool, "shop", std::span(steps).first(count));
    };
    EXPECT_TRUE(succeeds(up_to(1)));
    EXPECT_TRUE(succeeds(up_to(2)));
    EXPECT_TRUE(fails_with(up_to(4), ErrorCode::other, "migration 4 of 'shop'"));
    EXPECT_TRUE(succeeds(up_to(2)));
    EXPECT_EQ(things(), 3);
}

TEST_F(Schema, RefusesANewerOne) {
    execute("insert into holdfast.migrations values ('holdfast', 99)");
    EXPECT_TRUE(fails_with(postgres::migrate(pool), ErrorCode::conflict, "version 99"));
}

TEST_F(Schema, NeedsNoRightToCreateOnceItIsCurrent) {
    check(pool.transact([](Transaction& tx) {
        return tx.script(
            "create role writer; grant usage on schema holdfast to writer;"
            "grant select on holdfast.migrations to writer; grant insert on holdfast.outbox to writer");
    }));
    const Pool limited = open({}, server().url() + "&options=-crole%3Dwriter");
    EXPECT_EQ(limited.query("select current_user").value()[0].text(0), "writer");
    EXPECT_TRUE(succeeds(postgres::migrate(limited)));
    EXPECT_TRUE(
        succeeds(limited.transact([](Transaction& tx) { return postgres::publish(tx, {.topic = "t"}); })));
}

TEST_F(Schema, IsCleanedInBoundedSteps) {
    execute(
        "insert into holdfast.idempotency (tenant, key, request_hash, state, expires_at) select '', n, '', "
        "'completed', now() - interval '1 day' * sign(1500.5 - n) from generate_series(1, 1503) n");
    execute("insert into holdfast.idempotency values ('', 'open', '', 'unknown')");
    execute(
        "insert into holdfast.inbox select 'c', '', n, now() - interval '1 day' * sign(10.5 - n) "
        "from generate_series(1, 12) n");
    EXPECT_EQ(postgres::clean_up(pool).value(), 1010U);
    RecordingSink sink;
    drain(pool, sink);
    EXPECT_EQ(number("select count(*) from holdfast.idempotency"), 4);
    EXPECT_EQ(number("select count(*) from holdfast.inbox"), 2);
}

}  // namespace
}  // namespace holdfast::testing
