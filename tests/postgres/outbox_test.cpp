#include <holdfast/policy/shedder.hpp>

#include "postgres/fixture.hpp"
#include "postgres/own_connection.hpp"

namespace holdfast::testing {
namespace {

using postgres::StoredEvent;

class Outbox : public PostgresTest {
protected:
    /// Events `first` to `last` of one key.
    void add(const std::string& key, int first, int last, const std::string& topic = "t") const {
        pool.query(
                "insert into holdfast.outbox (topic, key, payload) "
                "select $1, $2, to_json(n) from generate_series($3::int, $4) n",
                {topic, key, first, last})
            .value();
    }
    postgres::OutboxStatus status() const { return postgres::outbox_status(pool).value(); }

    /// Event `payload` of the key "bad" fails while `is_poisoned`.
    void poison(const std::string& payload, const Error& error) {
        sink.judge = [this, payload, error](const StoredEvent& event) {
            const bool fails = is_poisoned && event.key == "bad" && event.payload == payload;
            failures += fails ? 1 : 0;
            return fails ? fail(error) : Result<>();
        };
    }

    RecordingSink sink;
    std::atomic<bool> is_poisoned = true;
    std::atomic<int> failures = 0;
};

TEST_F(Outbox, RefusesWhatIsMalformed) {
    const auto publishing = [&](const postgres::Event& event) {
        return pool.transact([&](Transaction& tx) { return postgres::publish(tx, event); });
    };
    EXPECT_TRUE(is_invalid(publishing({}), "topic"));
    EXPECT_TRUE(is_invalid(publishing({.topic = "t", .key = std::string(256, 'k')}), "key"));
    EXPECT_TRUE(is_invalid(publishing({.topic = "t", .payload = "{"}), "json"));
    EXPECT_TRUE(is_invalid(pool.query("insert into holdfast.outbox (topic, payload) "
                                      "values ('t', to_json(repeat('x', 16777216)))"),
                           "16_mib"));
    EXPECT_TRUE(is_invalid(postgres::relay(pool, sink, {.attempts = 0}), "attempts"));
    execute("drop schema holdfast cascade");
    EXPECT_TRUE(fails_with(postgres::relay(pool, sink), ErrorCode::other, "does not exist"));
}

TEST_F(Outbox, RefusesTextThatARelayCouldNotRead) {
    server().psql("create database unchecked encoding 'SQL_ASCII' template template0");
    const Pool unchecked = open({}, server().url() + "&dbname=unchecked");
    check(postgres::migrate(unchecked));
    const auto insert = [&](const std::string& values) {
        return unchecked.query(
            "insert into holdfast.outbox (topic, key, payload) select " + values +
            R"( from convert_from('\x22e922', 'SQL_ASCII') latin, convert_from('\x22c3a922', 'SQL_ASCII') utf8)");
    };
    for (const char* values : {"latin, 'k', '1'", "'t', latin, '1'", "'t', 'k', latin"}) {
        EXPECT_TRUE(is_invalid(insert(values), "UTF8")) << values;
    }
    insert("utf8, utf8, utf8").value();
    EXPECT_EQ(drain(unchecked, sink).delivered, 1U);
}

TEST_F(Outbox, WakesItsRelayAndMissesNoLateCommit) {
    const std::jthread relay = start_relay(pool, sink, {.poll = 1h});
    const OwnConnection slow(server().url());
    Transaction tx = slow.begin();
    check(postgres::publish(tx, {.topic = "t", .payload = "1"}));
    add("", 2, 2);
    ASSERT_TRUE(sink.comes_to(1));
    add("", 3, 3);
    ASSERT_TRUE(sink.comes_to(2));
    slow.run("commit");
    ASSERT_TRUE(sink.comes_to(3));
    EXPECT_THAT(sink.payloads(), ElementsAre("2", "3", "1"));
    EXPECT_TRUE(eventually([&] { return number("select count(*) from holdfast.outbox") == 0; }));
}

TEST_F(Outbox, NotifiesOnlyWhileARelaySleepsAndARushLosesNothing) {
    const OwnConnection listener(server().url());
    listener.run("listen holdfast_outbox");
    const auto notifies = [&](int payload) {
        add("k", payload, payload);
        listener.run("select 1");
        const std::unique_ptr<PGnotify, decltype(&PQfreemem)> heard(PQnotifies(listener.get()), PQfreemem);
        return heard != nullptr;
    };
    const auto sleeps = [&] {
        return number(
                   "select count(*) from pg_locks where locktype = 'advisory' and mode = 'ShareLock' and "
                   "(classid::bigint << 32) + objid::bigint = holdfast.sleepers_lock()") == 1;
    };
    EXPECT_TRUE(eventually([&] { return !sleeps(); }));
    EXPECT_FALSE(notifies(1));
    const std::jthread relay = start_relay(pool, sink, {.poll = 1h});
    ASSERT_TRUE(eventually(sleeps));
    EXPECT_TRUE(notifies(2));

    // It takes a rush to wake the relay for good.
    ASSERT_TRUE(eventually([&] {
        for (int count = 0; count < 20; ++count) {
            execute("notify holdfast_outbox");
        }
        return !sleeps();
    }));
    const OwnConnection slow(server().url());
    Transaction tx = slow.begin();
    check(postgres::publish(tx, {.topic = "t", .key = "k", .payload = "3"}));
    EXPECT_TRUE(eventually(sleeps));
    slow.run("commit");
    EXPECT_TRUE(sink.comes_to(3));
    EXPECT_EQ(sink.payloads(), counting(3));
}

TEST_F(Outbox, DeliversOnlyTheRelaysTopics) {
    add("k", 1, 2, "mine");
    add("k", 3, 4, "theirs");
    EXPECT_EQ(drain(pool, sink, {.topics = {"mine"}}).delivered, 2U);
    EXPECT_EQ(sink.payloads(), counting(2));
    EXPECT_EQ(status().pending, 2U);
}

TEST_F(Outbox, BoundsABatchByItsBytes) {
    execute(
        "insert into holdfast.outbox (topic, payload) "
        "select 't', to_json(repeat('x', 9000000)) from generate_series(1, 5)");
    std::vector<std::size_t> sizes;
    sink.before = [&](const postgres::Batch& batch) {
        sizes.push_back(batch.events.size());
        return Result<>();
    };
    drain(pool, sink);
    EXPECT_THAT(sizes, ElementsAre(4, 1));
}

TEST_F(Outbox, KeepsEachKeysOrderAmongSeveralRelaysAndFailures) {
    constexpr int keys = 8;
    constexpr int each = 60;
    sink.room = {.events = 7, .batches = 2};
    sink.judge = [](const StoredEvent& event) {
        return event.row % 13 == 0 && event.attempts < 2 ? fail(Error::transient("not yet")) : Result<>();
    };
    std::vector<std::jthread> relays(3);
    for (std::jthread& relay : relays) {
        relay = start_relay(open(), sink, {.backoff = {.delay = 2ms}, .poll = 10ms});
    }
    together(keys, [&](int key) {
        for (int first = 1; first < each; first += 3) {
            add(std::to_string(key), first, first + 2);
        }
    });
    ASSERT_TRUE(eventually([&] { return number("select count(*) from holdfast.outbox") == 0; }));
    for (int key = 0; key < keys; ++key) {
        EXPECT_EQ(sink.payloads(std::to_string(key)), counting(each));
    }
}

TEST_F(Outbox, LetsASecondRelayHaveTheKeysThatTheFirstHasNot) {
    std::latch hold(1);
    std::atomic<bool> has_begun = false;
    RecordingSink slow;
    slow.before = [&](const postgres::Batch&) {
        has_begun = true;
        hold.wait();
        return Result<>();
    };
    add("a", 1, 1);
    const std::jthread first = start_relay(pool, slow);
    EXPECT_TRUE(eventually([&] { return has_begun.load(); }));
    add("a", 2, 2);
    add("b", 3, 3);
    const std::jthread second = start_relay(pool, sink);
    EXPECT_TRUE(sink.comes_to(1));
    EXPECT_THAT(sink.payloads(), ElementsAre("3"));
    hold.count_down();
}

TEST_F(Outbox, IgnoresAFailureFromARelayThatLostItsLease) {
    std::latch hold(1);
    RecordingSink late;
    late.judge = [&](const StoredEvent&) {
        ++failures;
        hold.wait();
        return fail(Error::permanent("stale"));
    };
    add("k", 1, 1);
    std::jthread first = start_relay(pool, late);
    EXPECT_TRUE(eventually([&] { return failures > 0; }));
    execute("update holdfast.outbox_claims set expires_at = now()");
    sink.judge = [](const StoredEvent&) { return fail(Error::throttled("later", 1h)); };
    const std::jthread second = start_relay(pool, sink);
    const std::string postponed = "select count(*) from holdfast.outbox where error = 'later'";
    EXPECT_TRUE(eventually([&] { return number(postponed) == 1; }));
    hold.count_down();
    first = {};
    EXPECT_EQ(number(postponed), 1);
}

TEST_F(Outbox, SetsAPoisonedEventAsideAndHoldsUpOnlyItsKey) {
    sink.room.events = 10;
    poison("2", Error::transient("it broke"));
    add("bad", 1, 100);
    add("good", 1, 30);
    add("bad", 1, 1, "other topic");
    EXPECT_EQ(drain(pool, sink, {.attempts = 3}).set_aside, 1U);
    EXPECT_EQ(failures, 3);
    EXPECT_EQ(sink.payloads("good"), counting(30));
    EXPECT_THAT(sink.payloads("bad"), ElementsAre("1", "1"));
    EXPECT_EQ(status().held, 98U);
    EXPECT_EQ(status().set_aside, 1U);
    EXPECT_EQ(status().oldest_pending_age, 0ms);

    const StoredEvent aside = postgres::list_set_aside(pool).value().at(0);
    EXPECT_EQ(aside.payload, "2");
    EXPECT_EQ(aside.error, "it broke");
    EXPECT_TRUE(fails_with(postgres::discard_set_aside(pool, aside.row + 1), ErrorCode::not_found));
    check(postgres::retry_set_aside(pool, aside.row));
    add("bad", 101, 101);
    RecordingSink mended;
    drain(pool, mended);
    Texts rest = counting(101);
    rest.erase(rest.begin());
    EXPECT_EQ(mended.payloads(), rest);
}

TEST_F(Outbox, LetsAKeyGoOnOnceItsPoisonIsDeletedByAnyone) {
    poison("0", Error::permanent("never"));
    for (const bool by_hand : {false, true}) {
        add("bad", 0, 5);
        EXPECT_EQ(drain(pool, sink).delivered, 0U);
        if (by_hand) {
            server().psql("delete from holdfast.outbox where state = 'set_aside'");
        } else {
            check(postgres::discard_set_aside(pool, postgres::list_set_aside(pool).value().at(0).row));
        }
        EXPECT_EQ(drain(pool, sink).delivered, 5U);
    }
    EXPECT_EQ(failures, 2);
}

TEST_F(Outbox, ShedsNoLoadWhenAnOldPoisonIsMended) {
    poison("0", Error::permanent("never"));
    add("bad", 0, 5);
    drain(pool, sink);
    execute("update holdfast.outbox set created_at = now() - interval '1 day'");
    const std::int64_t row = postgres::list_set_aside(pool).value().at(0).row;
    check(postgres::retry_set_aside(pool, row));
    EXPECT_EQ(status().oldest_pending_age, 0ms);
    drain(pool, sink);
    check(postgres::discard_set_aside(pool, row));
    EXPECT_EQ(status().pending, 2U);
    EXPECT_EQ(status().oldest_pending_age, 0ms);
}

TEST_F(Outbox, DrainsTheLinesOfSeveralKeysAndTopicsThatOneStatementFrees) {
    sink.judge = [](const StoredEvent& event) {
        return event.payload == "0" ? fail(Error::permanent("never")) : Result<>();
    };
    add("a", 0, 300);
    add("b", 0, 7);
    add("c", 0, 50, "other");
    EXPECT_EQ(drain(pool, sink).set_aside, 3U);
    execute("delete from holdfast.outbox where state = 'set_aside'");
    drain(pool, sink);
    EXPECT_EQ(sink.payloads("a"), counting(300));
    EXPECT_EQ(sink.payloads("b"), counting(7));
    EXPECT_EQ(sink.payloads("c"), counting(50));
}

TEST_F(Outbox, UsesNoAttemptWhileTheDestinationIsAway) {
    int batches = 0;
    sink.before = [&](const postgres::Batch&) {
        if (++batches == 1) {
            throw std::runtime_error("thrown");
        }
        return batches == 2 ? fail(Error::transient("away")) : Result<>();
    };
    sink.judge = [&](const StoredEvent&) {
        return batches == 3 ? fail(Error::throttled("busy")) : Result<>();
    };
    add("k", 1, 3);
    EXPECT_EQ(drain(pool, sink, {.attempts = 1}).delivered, 3U);
    EXPECT_EQ(sink.payloads(), counting(3));
}

TEST_F(Outbox, HasAnAgeThatDrivesShedding) {
    const postgres::OutboxGauge gauge(pool, 5ms);
    const auto backlog = [&] { return gauge.oldest_pending_seconds(); };
    const auto shedder =
        policy::LoadShedder::create("outbox", {.thresholds = {600}, .backlog = backlog}).value();
    EXPECT_TRUE(shedder.acquire(0));
    add("k", 1, 1, "a");
    execute(
        "insert into holdfast.outbox (topic, payload, created_at) values ('b', '1', now() - interval '30m')");
    EXPECT_TRUE(eventually([&] { return !shedder.acquire(0); }));
    EXPECT_GE(metrics.value("holdfast_postgres_outbox_oldest_pending_seconds", {{"pool", "default"}}), 1800);
    EXPECT_EQ(metrics.value("holdfast_postgres_outbox_events", {{"pool", "default"}, {"state", "pending"}}),
              2);
    drain(pool, sink);
    EXPECT_TRUE(eventually([&] { return shedder.acquire(0).has_value(); }));
}

}  // namespace
}  // namespace holdfast::testing
