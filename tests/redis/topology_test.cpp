// Real sentinels and a real cluster, changing under load.

#include <list>

#include "redis/redis_test.hpp"
#include "store/redis/nodes.hpp"

namespace holdfast::testing {
namespace {

Words sentinel_settings(const TempFolder& folder, const std::string& name, int primary_port) {
    folder.write(
        name, fmt::format("sentinel monitor main 127.0.0.1 {} 1\nsentinel down-after-milliseconds main 300\n",
                          primary_port));
    return {folder / name, "--sentinel"};
}

TEST(RedisSentinel, AFailoverUnderLoadLosesNoJobThatAReplicaAcknowledged) {
    const auto replica_of = [](const RedisServer& source) {
        return RedisServer(
            {"--replicaof", "127.0.0.1", std::to_string(source.port()), "--repl-diskless-sync-delay", "0"});
    };
    RedisServer primary({"--repl-diskless-sync-delay", "0"});
    const RedisServer heir = replica_of(primary);
    ASSERT_TRUE(eventually([&] { return heir.info("master_link_status") == "up"; }));
    const TempFolder folder;
    const RedisServer sentinel(sentinel_settings(folder, "sentinel.conf", primary.port()));
    ASSERT_TRUE(eventually([&] {
        const auto replicas = sentinel.call({"SENTINEL", "REPLICAS", "main"});
        return replicas.size() == 1 && replicas[0].field("master-link-status").text() == "ok";
    }));
    // The first sentinel in the list is down.
    const std::string sentinels =
        fmt::format("redis+sentinel://127.0.0.1:{},127.0.0.1:{}/", free_port(), sentinel.port());
    EXPECT_TRUE(is_invalid(add_one(sentinels + "typo"), "no primary named 'typo'"));
    EXPECT_TRUE(is_invalid(add_one(sentinel.url()), "use a redis+sentinel:// URL"));
    EXPECT_EQ(add_one(sentinels + "main?replicas=3").error().kind, ErrorKind::unknown_outcome);

    Load load(Client::open(sentinels + "main?replicas=1&timeout=30s")->queue("q"),
              {.concurrency = 8, .lease = 1s});
    ASSERT_TRUE(load.goes_on());
    primary.kill();
    ASSERT_TRUE(eventually([&] { return heir.info("role") == "master"; }));
    // Producers wait until the new primary has a replica of its own.
    const RedisServer second = replica_of(heir);
    ASSERT_TRUE(load.goes_on(300));
    // A claim or a result that no replica had yet may run again.
    const Load::Outcome outcome = load.finish();
    expect_whole(outcome, 16);
    EXPECT_EQ(outcome.failed_adds, 0U);

    // With two, the one that is promoted need not be the one that acknowledged.
    const RedisServer third = replica_of(heir);
    ASSERT_TRUE(eventually([&] { return heir.info("connected_slaves") == "2"; }));
    EXPECT_THAT(Program(sentinels + "main?replicas=1").run({"doctor"}).out,
                ::testing::ContainsRegex("warning +replicas +2 connected, 1 waited for"));
}

class RedisCluster : public ::testing::Test {
protected:
    void SetUp() override {
        for (int node = 0; node < 2; ++node) {
            const std::string bus = std::to_string(free_port());
            RedisServer& server =
                nodes.emplace_back(Words{"--cluster-enabled", "yes", "--cluster-port", bus});
            server.call({"CLUSTER", "ADDSLOTSRANGE", std::to_string(8192 * node),
                         std::to_string((8192 * node) + 8191)});
            server.call({"CLUSTER", "SET-CONFIG-EPOCH", std::to_string(node + 1)});
            if (node > 0) {
                nodes.front().call({"CLUSTER", "MEET", "127.0.0.1", std::to_string(server.port()), bus});
            }
        }
        for (const RedisServer& node : nodes) {
            ASSERT_TRUE(eventually(
                [&] { return node.call({"CLUSTER", "INFO"}).text().starts_with("cluster_state:ok"); }));
        }
    }

    std::string url() const { return fmt::format("redis+cluster://127.0.0.1:{}", nodes.front().port()); }

    /// As `redis-cli --cluster reshard` does, a few keys at a time.
    static void move_slot(const std::string& slot, const RedisServer& from, const RedisServer& to) {
        const std::string source(from.call({"CLUSTER", "MYID"}).text());
        const std::string target(to.call({"CLUSTER", "MYID"}).text());
        to.call({"CLUSTER", "SETSLOT", slot, "IMPORTING", source});
        from.call({"CLUSTER", "SETSLOT", slot, "MIGRATING", target});
        for (auto keys = from.call({"CLUSTER", "GETKEYSINSLOT", slot, "1"}); keys.size() > 0;
             keys = from.call({"CLUSTER", "GETKEYSINSLOT", slot, "1"})) {
            from.call({"MIGRATE", "127.0.0.1", std::to_string(to.port()), keys[0].text(), "0", "5000"});
        }
        to.call({"CLUSTER", "SETSLOT", slot, "NODE", target});
        from.call({"CLUSTER", "SETSLOT", slot, "NODE", target});
    }

    std::list<RedisServer> nodes;
};

TEST_F(RedisCluster, AReshardUnderLoadLosesNoJobAndRepeatsNone) {
    const auto slot = detail::redis::cluster_slot("{b}");
    ASSERT_LT(slot, 8192);
    Load load(Client::open(url() + "?timeout=30s")->queue("{b}"), {.concurrency = 8});
    ASSERT_TRUE(load.goes_on());
    move_slot(std::to_string(slot), nodes.front(), nodes.back());
    ASSERT_TRUE(load.goes_on());
    move_slot(std::to_string(slot), nodes.back(), nodes.front());
    ASSERT_TRUE(load.goes_on());
    expect_whole(load.finish());
    EXPECT_NE(nodes.front().info("errorstat_ASK"), "");
    EXPECT_NE(nodes.front().info("errorstat_MOVED"), "");
}

TEST_F(RedisCluster, RefusesWhatWouldCrossSlotsWithTheRemedy) {
    const Client client = Client::open(url()).value();
    const Queue queue = client.queue("{a}");
    EXPECT_TRUE(is_invalid(add_one(nodes.front().url()), "use a redis+cluster:// URL"));
    EXPECT_TRUE(is_invalid(client.queue("mail").add({}), "name it '{mail}'"));
    EXPECT_TRUE(is_invalid(queue.add_flow({.children = {{.queue = "{b}"}}}), "Give both the same hash tag"));
    EXPECT_TRUE(
        is_invalid(queue.add({.opts = {.partition = Partition{"s", "k"}}}), "Put {a} in its namespace"));
    EXPECT_TRUE(
        is_invalid(Worker({queue, client.queue("{b}")}, succeed).run_until_empty(), "different slots"));

    EXPECT_TRUE(is_invalid(queue.add({.opts = {.tenant = "t"}}), "tenants need a hash tag in the prefix"));
    const Client tagged = Client::open(url(), {.prefix = "{app}"}).value();
    check(Tenants(tagged).set("t", {.concurrency = 1}));
    std::ignore = tagged.queue("mail").add_bulk(std::vector(3, JobSpec{.opts = {.tenant = "t"}})).value();
    EXPECT_EQ(Tenants(tagged).status("t")->backlog, 3U);
    EXPECT_EQ(Worker(tagged.queue("mail"), succeed, {.concurrency = 3}).run_until_empty()->completed, 3U);

    ASSERT_TRUE(client.queue("{b}").add({}));
    ASSERT_TRUE(queue.add_flow(
        {.children = {{.queue = "{a}-kids", .job = {.opts = {.partition = Partition{"{a}s", "k"}}}}}}));
    const auto summary =
        Worker({queue, client.queue("{a}-kids")}, [](Job& job) {
            EXPECT_TRUE(is_invalid(job.checkpoint("x", {{.queue = "{b}"}}), "different slots"));
            check(job.commit({.cursor = job.options().partition ? std::optional("v") : std::nullopt}));
            return succeed(job);
        }).run_until_empty();
    EXPECT_EQ(summary.value().completed, 2U);
    EXPECT_EQ(client.cursor({"{a}s", "k"})->value, "v");
    EXPECT_THAT(client.queues().value(), ElementsAre("{a}", "{a}-kids", "{b}"));
    EXPECT_EQ(Program(url()).must({"run", "--prefix", "{runs}", "-", "--", "echo"}, "a\n"), "a\n");
}

}  // namespace
}  // namespace holdfast::testing
