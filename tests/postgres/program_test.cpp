#include "support/program.hpp"

#include <csignal>

#include <holdfast/postgres/idempotency.hpp>

#include "postgres/fixture.hpp"
#include "support/kafka_cluster.hpp"

namespace holdfast::testing {
namespace {

class RelayProgram : public PostgresTest {
protected:
    static Texts on_database(Texts words) {
        words.insert(words.end(), {"--database", server().url()});
        return words;
    }

    /// Has a relay hit by `signal` in the middle of a key's events, and another finish them.
    void hand_over(int signal, const std::string& lease) {
        Mutex mutex;
        Texts posts;
        std::atomic<pid_t> victim = 0;
        std::atomic<bool> is_hit = false;
        const auto receiver = http::Server::start({}, http::buffered([&](const http::Incoming& request) {
                                                      const Lock lock(mutex);
                                                      posts.push_back(request.body);
                                                      if (request.body == "3" && !is_hit) {
                                                          ::kill(victim, signal);
                                                          is_hit = true;
                                                      }
                                                      return http::Response{};
                                                  }))
                                  .value();
        Process first = program.start(on_database({"relay", "--post", receiver.url(), "--lease", lease,
                                                   "--post-timeout", "200ms", "--backoff", "1ms"}));
        victim = first.pid();
        execute(
            "insert into holdfast.outbox (topic, key, payload) select 't', 'k', to_json(n) from "
            "generate_series(1, 40) n");
        ASSERT_TRUE(eventually([&] { return is_hit.load(); }));
        program.must(on_database({"relay", "--post", receiver.url(), "--until-empty"}));
        first.signal(SIGCONT);
        first.signal(SIGTERM);
        EXPECT_EQ(first.wait().status, signal == SIGKILL ? 128 + SIGKILL : 0);

        const Lock lock(mutex);
        EXPECT_EQ(first_of_each(posts), counting(40));
        EXPECT_EQ(number("select count(*) from holdfast.outbox"), 0);
    }

    Result<postgres::Answer> leased(std::string_view key, const Result<http::Response>& reply) const {
        return postgres::run_leased(pool, {.tenant = "acme", .key = key},
                                    [&](const Deadline&) { return reply; });
    }

    Program program;
};

TEST_F(RelayProgram, DeliversTheDocumentedInsertFromPsql) {
    execute("drop schema holdfast cascade");
    EXPECT_THAT(program.run(on_database({"outbox", "status"})).err, HasSubstr("holdfast migrate"));
    program.must(on_database({"migrate"}));
    const std::string manual = read_file(HOLDFAST_SOURCE_DIR "/docs/postgres.md");
    const auto insert = manual.find("INSERT INTO holdfast.outbox");
    server().psql(manual.substr(insert, manual.find(';', insert) - insert));
    EXPECT_THAT(program.must(on_database({"outbox", "status", "--json"})), HasSubstr(R"({"pending":1,)"));
    program.must(on_database({"relay", "--until-empty"}));
    EXPECT_THAT(program.must({"jobs", "mail", "--state", "waiting", "--json"}), HasSubstr("a@example.com"));
}

TEST_F(RelayProgram, ListsRetriesAndDiscardsWhatIsSetAside) {
    publish({.topic = "no:queue", .payload = "[1]"});
    publish({.topic = "no:queue", .payload = "[2]"});
    const ProcessEnd relayed = program.run(on_database({"relay", "--until-empty"}));
    EXPECT_EQ(relayed.status, 1);
    EXPECT_THAT(relayed.err, HasSubstr("holdfast outbox list"));
    EXPECT_THAT(program.must(on_database({"outbox", "list"})), HasSubstr("cannot contain ':'"));
    EXPECT_THAT(program.must(on_database({"outbox", "list", "--json"})), HasSubstr(R"("payload":[2])"));
    EXPECT_EQ(program.run(on_database({"outbox", "discard"})).status, 2);
    EXPECT_EQ(program.run(on_database({"outbox", "discard", "9"})).status, 2);
    EXPECT_EQ(program.must(on_database({"outbox", "discard", "1"})), "discarded 1 event\n");
    execute("update holdfast.outbox set topic = 'mail'");
    EXPECT_EQ(program.must(on_database({"outbox", "retry", "--all", "--json"})), "{\"retried\":1}\n");
    program.must(on_database({"relay", "mail", "--until-empty"}));
    EXPECT_THAT(program.must({"jobs", "mail", "--state", "waiting", "--json"}), HasSubstr("[2]"));
}

TEST_F(RelayProgram, ListsAndResolvesUnknownKeys) {
    EXPECT_FALSE(leased("paid", fail(Error::timed_out("no reply"))));
    EXPECT_FALSE(leased("lost", fail(Error::timed_out("no reply"))));
    EXPECT_TRUE(leased("done", {}));
    const std::string listed = program.must(on_database({"keys", "list", "--json"}));
    EXPECT_THAT(listed, HasSubstr(R"({"tenant":"acme","key":"lost","since":)"));
    EXPECT_EQ(std::ranges::count(listed, '\n'), 2);
    EXPECT_THAT(program.must(on_database({"keys", "list"})), HasSubstr("paid"));

    const auto resolve = [&](Texts words) {
        words.insert(words.begin(), {"keys", "resolve", "--tenant", "acme"});
        return program.run(on_database(words)).status;
    };
    program.folder.write("body", "{}\r\n");
    program.folder.write("headers", "\xEF\xBB\xBFLocation: /payments/1\r\n\r\n");
    for (const Texts& wrong :
         {Texts{"paid"}, Texts{"paid", "--status", "201", "--run-again"}, Texts{"paid", "--status", "503"},
          Texts{"paid", "--status", "20"}, Texts{"paid", "--run-again", "--body-file", "body"},
          Texts{"paid", "--status", "201", "--body-file", "missing"}, Texts{"unused", "--run-again"}}) {
        EXPECT_EQ(resolve(wrong), 2) << wrong.back();
    }
    EXPECT_EQ(resolve({"done", "--run-again"}), 1);
    EXPECT_EQ(resolve({"paid", "--status", "201", "--body-file", "body", "--header-file", "headers"}), 0);
    EXPECT_EQ(resolve({"lost", "--run-again"}), 0);

    const http::Response paid = leased("paid", {}).value().reply.value();
    EXPECT_EQ(paid.status, 201);
    EXPECT_EQ(paid.body, "{}\r\n");
    EXPECT_EQ(paid.headers, (http::Headers{{"Location", "/payments/1"}}));
    EXPECT_FALSE(leased("lost", {}).value().replayed);
    EXPECT_EQ(program.must(on_database({"keys", "list", "--json"})), "");
}

TEST_F(RelayProgram, ListsEveryKeyWhoseLeaseRanOutAndNoneThatRuns) {
    execute(
        "insert into holdfast.idempotency (tenant, key, request_hash, state, lease_until) "
        "select n % 3, n, '', 'started', now() + case when n > 1200 then interval '1h' else '-1h' end "
        "from generate_series(1, 1210) n");
    EXPECT_EQ(std::ranges::count(program.must(on_database({"keys", "list", "--json"})), '\n'), 1200);
}

TEST_F(RelayProgram, DoctorWarnsOfUnsyncedCommitsSetAsideEventsAndUnknownKeys) {
    const Texts doctor = on_database({"doctor", "--json"});
    const std::string before = program.must(doctor);
    EXPECT_THAT(before, HasSubstr(R"("check":"persistence","verdict":"warning","detail":"fsync is off)"));
    EXPECT_THAT(before, HasSubstr(R"("check":"outbox","verdict":"ok")"));
    EXPECT_THAT(before, HasSubstr(R"("check":"keys","verdict":"ok")"));

    publish({.topic = "no:queue", .payload = "1"});
    EXPECT_EQ(program.run(on_database({"relay", "--until-empty"})).status, 1);
    EXPECT_FALSE(leased("lost", fail(Error::timed_out("no reply"))));
    const std::string after = program.must(doctor);
    EXPECT_THAT(after, HasSubstr(R"("verdict":"warning","detail":"events that are set aside: 1")"));
    EXPECT_THAT(after, HasSubstr(R"("check":"keys","verdict":"warning")"));

    execute("drop schema holdfast cascade");
    const ProcessEnd bare = program.run(doctor);
    EXPECT_EQ(bare.status, 1);
    EXPECT_THAT(bare.out, HasSubstr("holdfast migrate"));
}

TEST_F(RelayProgram, SendsToKafka) {
    const KafkaCluster kafka;
    kafka.create_topic("orders");
    publish({.topic = "orders", .key = "k", .payload = "1"});
    program.folder.write("kafka.properties", "client.id=relay\n");
    program.must(on_database(
        {"relay", "--kafka", kafka.brokers(), "--kafka-config", "kafka.properties", "--until-empty"}));
    const auto records = kafka.read("orders");
    ASSERT_EQ(records.size(), 1U);
    EXPECT_EQ(records[0].value, "1");
}

TEST_F(RelayProgram, RefusesWrongUsage) {
    for (const Texts& words :
         {Texts{"relay", "--database", "u:sesame@host"}, Texts{"relay", "--database", ""},
          on_database({"relay", "--post", "ftp://127.0.0.1"}), on_database({"relay", "--job-attempts", "0"}),
          on_database({"relay", "--header-file", "h"})}) {
        const ProcessEnd end = program.run(words);
        EXPECT_EQ(end.status, 2) << end.err;
        EXPECT_THAT(end.err, Not(HasSubstr("sesame")));
    }
}

TEST_F(RelayProgram, ThatIsKilledHoldsUpNothing) {
    hand_over(SIGKILL, "1h");
}

TEST_F(RelayProgram, ThatFreezesHoldsItsKeysOnlyForItsLease) {
    hand_over(SIGSTOP, "700ms");
}

}  // namespace
}  // namespace holdfast::testing
