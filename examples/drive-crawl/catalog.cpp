#include "catalog.hpp"

#include <array>
#include <memory>
#include <mutex>

#include <sqlite3.h>

#include <holdfast/postgres/schema.hpp>

namespace {

using namespace holdfast;

constexpr const char* create_table = R"(
    create table if not exists scans (
        tenant text, file text, version bigint not null, threat text, primary key (tenant, file)))";

constexpr const char* record_scan = R"(
    insert into scans values ($1, $2, $3, $4)
    on conflict (tenant, file) do update set version = excluded.version, threat = excluded.threat
    where excluded.version > scans.version)";

Catalog in_postgres(const std::string& url) {
    const auto pool = postgres::Pool::open(url).value();
    check(postgres::migrate(pool, "drive-crawl", std::array<std::string_view, 1>{create_table}));
    return [pool](const Scan& scan) {
        return pool
            .query(record_scan, {scan.tenant, scan.file, scan.version, scan.threat}, {.idempotent = true})
            .map([](const postgres::Rows&) {});
    };
}

Catalog in_sqlite(const std::string& path) {
    sqlite3* opened = nullptr;
    sqlite3_open(path.c_str(), &opened);
    const std::shared_ptr<sqlite3> database(opened, sqlite3_close_v2);
    const auto expect = [database, path](int status, int wanted) -> Result<> {
        return status == wanted ? Result<>()
                                : fail(Error::transient(sqlite3_errmsg(database.get())).within(path));
    };
    sqlite3_busy_timeout(opened, 20'000);
    check(expect(sqlite3_exec(opened, create_table, nullptr, nullptr, nullptr), SQLITE_OK));
    check(expect(sqlite3_exec(opened, "pragma journal_mode = wal", nullptr, nullptr, nullptr), SQLITE_OK));
    sqlite3_stmt* prepared = nullptr;
    check(expect(sqlite3_prepare_v2(opened, record_scan, -1, &prepared, nullptr), SQLITE_OK));

    return [expect, insert = std::shared_ptr<sqlite3_stmt>(prepared, sqlite3_finalize),
            mutex = std::make_shared<std::mutex>()](const Scan& scan) {
        const std::scoped_lock lock(*mutex);
        sqlite3_reset(insert.get());
        sqlite3_bind_text(insert.get(), 1, scan.tenant.c_str(), -1, nullptr);
        sqlite3_bind_text(insert.get(), 2, scan.file.c_str(), -1, nullptr);
        sqlite3_bind_int64(insert.get(), 3, scan.version);
        sqlite3_bind_text(insert.get(), 4, scan.threat ? scan.threat->c_str() : nullptr, -1, nullptr);
        return expect(sqlite3_step(insert.get()), SQLITE_DONE);
    };
}

}  // namespace

Catalog open_catalog(const std::string& place) {
    const bool is_url = place.starts_with("postgresql://") || place.starts_with("postgres://");
    return is_url ? in_postgres(place) : in_sqlite(place);
}
