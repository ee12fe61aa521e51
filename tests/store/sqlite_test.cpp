// What only the embedded store has: a file, a schema, and owners that are known to be dead.

#include <linux/magic.h>

#include <thread>

#include "core/file.hpp"
#include "store/conformance.hpp"
#include "store/local_disk.hpp"
#include "store/sqlite/gathered_log.hpp"
#include "store/sqlite/schema.hpp"
#include "support/process.hpp"
#include "support/temp_folder.hpp"

namespace holdfast::testing {
namespace {

namespace fs = std::filesystem;

class SqliteFile : public ::testing::Test {
protected:
    void run_sql(const std::string& sql) const { sqlite::Database(path, 1s).run_script(sql); }

    void expect_refused_untouched(std::string_view why) const {
        const std::string before = read_file(path);
        EXPECT_TRUE(is_invalid(Client::open(path), why));
        EXPECT_EQ(read_file(path), before);
    }

    TempFolder folder;
    std::string path = folder / "store.db";
};

TEST_F(SqliteFile, IsPrivate) {
    const Client client = Client::open(path).value();
    ASSERT_TRUE(client.queue("q").add({}));
    for (const auto& entry : fs::directory_iterator(folder.path())) {
        EXPECT_EQ(entry.status().permissions(), fs::perms::owner_read | fs::perms::owner_write) << entry;
    }
}

TEST_F(SqliteFile, IsNotCreatedUnlessAllowedNorForAMistypedUrl) {
    EXPECT_TRUE(fails_with(Client::open(path, {.create = false}), ErrorCode::not_found, "no store"));
    EXPECT_TRUE(
        is_invalid(Client::open("postgres://user:secret@db"), "'postgres://' is not a kind of store"));
    EXPECT_TRUE(is_invalid(Client::open("localhost:6379"), "host:port"));
    EXPECT_TRUE(is_invalid(Client::open(":memory:"), "host:port"));
    EXPECT_TRUE(is_invalid(Client::open(""), "empty"));
    EXPECT_TRUE(is_invalid(Client::open(folder.path().string()), "folder"));
    EXPECT_TRUE(is_invalid(Client::open(folder / "missing/store.db"), "No such file"));
    EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST_F(SqliteFile, ThatIsNotOursIsLeftAlone) {
    for (const std::string& text : {std::string("x"), std::string("notes\n"), std::string(5000, 'x')}) {
        folder.write("store.db", text);
        expect_refused_untouched("not a Holdfast store");
    }
    folder.write("store.db", "");
    run_sql("CREATE TABLE jobs (theirs)");
    expect_refused_untouched("a SQLite database, but not a Holdfast store");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST_F(SqliteFile, FromANewerVersionIsLeftAlone) {
    ASSERT_TRUE(Client::open(path));
    run_sql("PRAGMA user_version = 99");
    expect_refused_untouched("newer version");
}

TEST_F(SqliteFile, IsMigratedWholeOrNotAtAll) {
    ASSERT_TRUE(Client::open(path)->queue("q").add({.data = "[1]"}));
    std::vector scripts(sqlite::migrations().begin(), sqlite::migrations().end());
    scripts.insert(scripts.end(),
                   {"ALTER TABLE jobs ADD COLUMN copy; UPDATE jobs SET copy = data", "NOT SQL"});
    sqlite::Database database(path, 1s);
    EXPECT_THROW(sqlite::migrate(database, scripts, false), BadResult);
    EXPECT_EQ(database.value<std::size_t>("PRAGMA user_version"), sqlite::migrations().size());

    scripts.pop_back();
    sqlite::migrate(database, scripts, false);
    EXPECT_EQ(database.value<std::string>("SELECT copy FROM jobs"), "[1]");
    EXPECT_EQ(database.value<std::size_t>("PRAGMA user_version"), scripts.size());
}

TEST_F(SqliteFile, MayBeCreatedByManyAtOnce) {
    std::vector<std::jthread> creators(8);
    for (std::jthread& creator : creators) {
        creator = std::jthread([this] {
            EXPECT_TRUE(succeeds(
                Client::open(path).and_then([](const Client& client) { return client.queue("q").add({}); })));
        });
    }
    creators.clear();
    EXPECT_EQ(Client::open(path)->queue("q").status()->total(), 8U);
}

TEST_F(SqliteFile, GivesADeadOwnersJobsBackAtOnceButNotWhileItsLockIsOpen) {
    const Client client = Client::open(path).value();
    ASSERT_TRUE(client.queue("q").add({}));
    std::optional<Claimer> owner(client);
    ASSERT_EQ(owner->claim(1).size(), 1U);
    FileDescriptor inherited(::dup(owner->session->liveness_descriptor()));
    owner.reset();

    fs::create_symlink(path, folder / "link.db");
    const Client other = Client::open(folder / "link.db").value();
    const Exchange request{.reclaim = Exchange::Reclaim::dead, .slots = 1};
    EXPECT_THAT(Claimer(other).exchange(request).claims, IsEmpty());
    inherited = {};
    EXPECT_EQ(Claimer(other).exchange(request).claims.size(), 1U);
}

TEST_F(SqliteFile, ShowsAWorkerTheFewOfItsManyQueuesThatHaveJobs) {
    const Client client = Client::open(path).value();
    std::vector<std::string> names(100);
    for (int number = 0; std::string & name : names) {
        name = "q" + std::to_string(number++);
    }
    ASSERT_TRUE(client.queue("q90").add({}));
    ASSERT_TRUE(client.queue("q95").add({.opts = {.delay = 1h}}));
    const ExchangeReply first = Claimer(client, names).exchange({.slots = 5});
    EXPECT_EQ(first.claims.size(), 1U);
    EXPECT_GT(first.next_due, 59min);

    // What it reclaims, and what a job adds, can be claimed in the same call.
    const Claimer worker(client, names);
    const Claim job = worker.exchange({.reclaim = Exchange::Reclaim::dead, .slots = 5}).claims.at(0);
    const JobWrite write{.lease = job.lease, .changes = Changes{.follow_ups = {make_job("q80", {})}}};
    EXPECT_EQ(worker.exchange({.writes = {write}, .slots = 5, .held = 1}).claims.at(0).lease.queue, 80U);
}

TEST_F(SqliteFile, AddsTheJobThatWasKeptBackForAHolderWhoseIdHadATimeToLive) {
    const Client client = Client::open(path).value();
    const Queue queue = client.queue("q");
    const Claimer worker(client);
    ASSERT_TRUE(queue.add({.opts = {.deduplication = {{.id = "d", .ttl = 1h}}}}));
    const Claim holder = worker.claim_one();
    ASSERT_TRUE(
        queue.add({.data = "2", .opts = {.deduplication = {{.id = "d", .keep_last_if_active = true}}}}));
    ASSERT_EQ(worker.write(holder, Complete{.result = "null"}), WriteStatus::applied);
    EXPECT_EQ(worker.claim_one().data, "2");
}

TEST_F(SqliteFile, ReportsAWriterThatHoldsTheLockAndCanStillBeRead) {
    const Queue queue = Client::open(path, {.timeout = 50ms})->queue("q");
    ASSERT_TRUE(queue.add({}));
    sqlite::Database frozen(path, 1s);
    {
        const sqlite::Scope writing(frozen, sqlite::Scope::Kind::write);
        EXPECT_TRUE(
            fails_with(queue.add({}), ErrorCode::timed_out, "another process holds the store's write lock"));
        EXPECT_TRUE(fails_with(queue.client().shared_counter()->take("a", {}, 5ms), ErrorCode::timed_out));
        EXPECT_EQ(queue.status()->total(), 1U);
    }
    EXPECT_EQ(queue.add({}).value(), "2");
}

TEST_F(SqliteFile, KeepsItsLogBoundedAndGivesSpaceBack) {
    {
        const Queue queue = Client::open(path)->queue("q");
        for (int round = 0; round < 40; ++round) {
            ASSERT_TRUE(queue.add({.data = '"' + std::string(1 << 20, 'x') + '"'}));
        }
        EXPECT_LT(fs::file_size(path + "-wal"), 12U << 20);
        EXPECT_EQ(queue.clean(JobState::waiting).value(), 40U);
    }
    EXPECT_LT(fs::file_size(path), 200U << 10);
}

TEST_F(SqliteFile, DestroysAllOfAQueuesOutputInPartsAndNoneOfAnothers) {
    const Client client = Client::open(path).value();
    for (const std::string name : {"q", "other"}) {
        ASSERT_TRUE(client.queue(name).add({}));
        const Claimer worker(client, {name});
        const Changes changes{.logs = {"line"}, .output = std::vector<std::string>(6000, "piece")};
        ASSERT_EQ(worker.write(worker.claim_one(), Complete{.result = "1"}, changes), WriteStatus::applied);
    }
    const auto attachments = [&] {
        return sqlite::Database(path, 1s).value<int>("SELECT count(*) FROM attachments");
    };
    ASSERT_FALSE(client.store().destroy_some("q").value());
    EXPECT_EQ(attachments(), 7002);
    ASSERT_TRUE(client.queue("q").destroy());
    EXPECT_EQ(attachments(), 6001);
}

TEST_F(SqliteFile, KeepsFewerEventsWhenResultsAreLarge) {
    const Client client = Client::open(path).value();
    ASSERT_TRUE(client.queue("q").add_bulk(std::vector<JobSpec>(40)));
    const Claimer worker(client);
    for (int round = 0; round < 40; ++round) {
        worker.run_next(Complete{.result = std::string(1 << 20, '1'), .keep = {.count = 0}});
    }
    EXPECT_LT(fs::file_size(path), 20U << 20);
}

TEST_F(SqliteFile, IsRecoveredFromALogThatWasGrownAhead) {
    const std::array queues{Client::open(path)->queue("q"), Client::open(path)->queue("q")};
    for (std::size_t count = 0; count < 60; ++count) {
        ASSERT_TRUE(queues.at(count % 2).add({}));
    }
    EXPECT_TRUE(read_file(path + "-wal").ends_with(std::string(10'000, '\0')));
    // As a crash leaves them. Another process copies, since closing the file would drop this one's locks.
    ASSERT_EQ(run_process({"cp", path, folder / "copy.db"}).status, 0);
    fs::copy_file(path + "-wal", folder / "copy.db-wal");
    EXPECT_EQ(Client::open(folder / "copy.db")->queue("q").status()->total(), 60U);
}

TEST_F(SqliteFile, GetsNoLateWriteFromATransactionThatWasRolledBack) {
    ASSERT_TRUE(Client::open(path));
    sqlite::GatheredLog log;
    sqlite::Database first(path, 1s);
    log.attach(first);
    first.run_script("PRAGMA synchronous = FULL; PRAGMA cache_size = 10");
    {
        // Too large for the cache, so that it reaches the log.
        const sqlite::Scope abandoned(first, sqlite::Scope::Kind::write);
        first.execute("INSERT INTO notes VALUES ('', 'abandoned', ?)", std::string(100'000, 'a'));
    }
    const std::string kept(200'000, 'k');
    sqlite::Database second(path, 1s);
    second.execute("INSERT INTO notes VALUES ('', 'kept', ?)", kept);
    first.execute("INSERT INTO notes VALUES ('', 'later', '')");

    sqlite::Database reader(path, 1s);
    EXPECT_EQ(reader.value<std::string>("PRAGMA integrity_check"), "ok");
    EXPECT_TRUE(reader.value<std::string>("SELECT text FROM notes WHERE name = 'kept'") == kept);
    EXPECT_EQ(reader.value<int>("SELECT count(*) FROM notes"), 2);
}

TEST_F(SqliteFile, ForgetsIdleTenantsAsNewOnesCome) {
    ManualClock clock;
    const Client client = Client::open(path, {.clock = &clock}).value();
    const auto add_for = [&](const std::string& kind, int tenants) {
        std::vector<JobSpec> jobs(static_cast<std::size_t>(tenants));
        for (int number = 0; JobSpec & job : jobs) {
            job.opts.tenant = kind + std::to_string(number++);
        }
        ASSERT_TRUE(client.queue(kind).add_bulk(jobs));
    };
    add_for("busy", 1);
    add_for("idle", 46);
    ASSERT_EQ(client.queue("idle").clean(JobState::waiting).value(), 46U);
    clock.advance(2h);
    add_for("new", 32);

    const auto tenants = client.store().tenants("", 100).value();
    EXPECT_EQ(tenants.size(), 33U);
    EXPECT_THAT(tenants, ::testing::Each(::testing::Field(&TenantRecord::backlog, 1U)));
    EXPECT_EQ(sqlite::Database(path, 1s).value<int>("SELECT count(*) FROM tenant_counts"), 3);
}

TEST(Filesystems, OverANetworkAreKnown) {
    EXPECT_TRUE(is_network_filesystem_type(NFS_SUPER_MAGIC));
    EXPECT_TRUE(is_network_filesystem_type(CIFS_SUPER_MAGIC));
    EXPECT_FALSE(is_network_filesystem_type(EXT4_SUPER_MAGIC));
    EXPECT_FALSE(is_on_network_filesystem("/proc/missing/store.db"));
}

}  // namespace
}  // namespace holdfast::testing
