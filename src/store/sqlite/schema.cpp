#include "store/sqlite/schema.hpp"

#include <array>
#include <thread>

#include <fmt/core.h>

namespace holdfast::detail::sqlite {
namespace {

/// "Hold", in the file's header.
constexpr std::int64_t application_id = 0x486f6c64;

// Times are Unix milliseconds. keys.hpp says how `key` and `list` are made.
constexpr std::string_view version_1 = R"sql(
CREATE TABLE queues (
    id INTEGER PRIMARY KEY, prefix TEXT NOT NULL, name TEXT NOT NULL,
    paused INT, concurrency INT, rate_max INT, rate_window INT, window_end INT, window_count INT,
    last_job INT, front INT, back INT, dooms INT, event_batches INT, event_count INT,
    waiting INT, active INT, delayed INT, waiting_children INT, completed INT, failed INT,
    total_completed INT, total_failed INT, has_tenants INT, turn INT, served INT,
    probes_from INT, next_probe INT, probe_wait INT,
    UNIQUE (prefix, name));

-- What was added. It is apart from what changes, so that a claim does not write the payload again.
CREATE TABLE jobs (
    key INTEGER PRIMARY KEY, custom_id TEXT, name TEXT, created_at INT, tenant TEXT, schedule TEXT,
    cursor_space TEXT, cursor_key TEXT, parent_queue TEXT, parent_id TEXT, on_failure INT, deduplication TEXT,
    options TEXT, data TEXT);
CREATE UNIQUE INDEX jobs_by_custom_id ON jobs (key >> 44, custom_id) WHERE custom_id IS NOT NULL;

-- `rank` orders a list: by the owner if active, by the due time if delayed, and otherwise by arrival.
CREATE TABLE states (
    key INTEGER PRIMARY KEY, list INT, rank INT, tenant INT, priority INT, linked INT, open INT, pending_children INT,
    token INT, lease_end INT, alone INT, attempts INT, earlier_attempts INT, crashes INT, postponements INT,
    output_pieces INT, started_at INT, finished_at INT, doom TEXT, error TEXT, checkpoint TEXT, progress TEXT,
    result TEXT);
CREATE INDEX states_by_list ON states (list, rank);
-- Active jobs, which have a token, are few: leaving them out halves what this index costs a job.
CREATE INDEX states_by_tenant ON states (tenant, list, rank) WHERE tenant IS NOT NULL AND token IS NULL;

-- A tenant is in three parts, so that what each of its jobs changes is small. tenant_rows.hpp has the meanings.
CREATE TABLE tenant_names (id INTEGER PRIMARY KEY, prefix TEXT, name TEXT, UNIQUE (prefix, name));
CREATE TABLE tenant_counts (block INTEGER PRIMARY KEY, bytes BLOB);
CREATE TABLE tenant_states (
    id INTEGER PRIMARY KEY, settings TEXT, paused INT, pinned INT, cooldown_until INT, probes_from INT,
    next_probe INT, probe_wait INT, adapted INT, review_at INT, memo TEXT, is_full INT, forget_at INT);
CREATE INDEX tenants_to_forget ON tenant_states (forget_at) WHERE forget_at IS NOT NULL;

-- The tenants that may have jobs waiting in a queue. See lanes.hpp.
CREATE TABLE lanes (
    queue INT, wake_at INT, tenant INT, PRIMARY KEY (queue, wake_at, tenant), UNIQUE (tenant, queue)) WITHOUT ROWID;

-- Log lines, failures and output.
CREATE TABLE attachments (job INT, kind INT, number INT, bytes BLOB, UNIQUE (job, kind, number));

CREATE TABLE children (parent INT, queue TEXT, id TEXT, outcome INT, value TEXT, UNIQUE (parent, queue, id));

CREATE TABLE deduplications (
    queue INT, id TEXT, holder INT, holder_id TEXT, expires_at INT,
    next_name TEXT, next_options TEXT, next_data TEXT,
    UNIQUE (queue, id));
CREATE INDEX deduplications_by_expiry ON deduplications (expires_at) WHERE expires_at IS NOT NULL;

-- One row for all that a transaction did to a queue. `total` counts the queue's events up to its end.
CREATE TABLE events (key INTEGER PRIMARY KEY, total INT, bytes BLOB);

CREATE TABLE schedules (
    queue INT, id TEXT, every INT, cron TEXT, time_zone TEXT, start_at INT, end_at INT, turn_limit INT,
    next_due INT, turns INT, turn INT, name TEXT, options TEXT, data TEXT, UNIQUE (queue, id));

CREATE TABLE cursors (prefix TEXT, space TEXT, key TEXT, version INT, value TEXT, UNIQUE (prefix, space, key));

-- Shared rate limits. `full_at` is in microseconds.
CREATE TABLE buckets (prefix TEXT, key TEXT, full_at INT, PRIMARY KEY (prefix, key)) WITHOUT ROWID;
CREATE INDEX buckets_by_time ON buckets (full_at);

CREATE TABLE notes (prefix TEXT, name TEXT, text TEXT, UNIQUE (prefix, name));
)sql";

std::size_t stored_version(Database& database, std::size_t latest) {
    std::int64_t application = 0;
    std::size_t version = 0;
    bool has_tables = false;
    Rows rows = database.query(
        "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)"
        " FROM pragma_application_id, pragma_user_version");
    const bool empty =
        rows.next(application, version, has_tables) && application == 0 && version == 0 && !has_tables;
    if (!empty && application != application_id) {
        throw BadResult(Error::invalid_input("the file is a SQLite database, but not a Holdfast store")
                            .within(database.path()));
    }
    if (version > latest) {
        throw BadResult(Error::invalid_input(fmt::format(
            "{}: the store is from a newer version of Holdfast (schema {}; this one reads up to {}). "
            "Upgrade Holdfast to use it",
            database.path(), version, latest)));
    }
    return version;
}

void set_file_format(Database& database) {
    // Processes that make the same file at once get SQLITE_BUSY here without being made to wait.
    for (int tries = 1;; ++tries) {
        const int code =
            sqlite3_exec(database.handle(), "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL",
                         nullptr, nullptr, nullptr);
        if ((code & 0xff) != SQLITE_BUSY || tries == 50) {
            database.require(code);
            return;
        }
        std::this_thread::sleep_for(Duration{tries});
    }
}

}  // namespace

std::span<const std::string_view> migrations() {
    static constexpr std::array scripts{version_1};
    return scripts;
}

void migrate(Database& database, std::span<const std::string_view> scripts, bool create) {
    const std::size_t found = stored_version(database, scripts.size());
    if (found == 0 && !create) {
        throw BadResult(Error::not_found("there is no store at " + database.path()));
    }
    // A copy that was made with SQLite's own tools may have lost its journal mode.
    if (found == 0 || database.value<std::string>("PRAGMA journal_mode") != "wal") {
        set_file_format(database);
    }
    if (found == scripts.size()) {
        return;
    }
    Scope transaction(database, Scope::Kind::write);
    for (const std::string_view script : scripts.subspan(stored_version(database, scripts.size()))) {
        database.run_script(std::string(script));
    }
    database.run_script(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, scripts.size()));
    transaction.commit();
}

}  // namespace holdfast::detail::sqlite
