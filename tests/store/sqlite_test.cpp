// What only the embedded store has: a file, a schema, and owners that are known to be dead.

#include <linux/magic.h>

#include <thread>

#include "core/file.hpp"
#include "store/conformance.hpp"
#include "store/local_disk.hpp"
#include "store/sqlite/schema.hpp"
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

TEST_F(SqliteFile, KeepsFewerEventsWhenResultsAreLarge) {
    const Client client = Client::open(path).value();
    ASSERT_TRUE(client.queue("q").add_bulk(std::vector<JobSpec>(40)));
    const Claimer worker(client);
    for (int round = 0; round < 40; ++round) {
        worker.run_next(Complete{.result = std::string(1 << 20, '1'), .keep = {.count = 0}});
    }
    EXPECT_LT(fs::file_size(path), 20U << 20);
}

TEST(Filesystems, OverANetworkAreKnown) {
    EXPECT_TRUE(is_network_filesystem_type(NFS_SUPER_MAGIC));
    EXPECT_TRUE(is_network_filesystem_type(CIFS_SUPER_MAGIC));
    EXPECT_FALSE(is_network_filesystem_type(EXT4_SUPER_MAGIC));
    EXPECT_FALSE(is_on_network_filesystem("/proc/missing/store.db"));
}

}  // namespace
}  // namespace holdfast::testing
