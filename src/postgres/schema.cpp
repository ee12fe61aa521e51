#include "postgres/effects/schema.hpp"

#include <array>

#include <fmt/core.h>

#include <holdfast/postgres/schema.hpp>

#include "core/try.hpp"
#include "postgres/errors.hpp"
#include "postgres/tables.hpp"

namespace holdfast::postgres {
namespace {

/// Looks before it creates, so that a role which may not create can still start on tables that are current.
Result<std::size_t> steps_done(Transaction& transaction, std::string_view part) {
    const Rows found = HOLDFAST_TRY(transaction.query(
        "select exists (select from pg_namespace where nspname = 'holdfast'), exists (select from pg_tables "
        "where schemaname = 'holdfast' and tablename = 'migrations')"));
    if (!found[0].boolean(0)) {
        HOLDFAST_TRY(transaction.defer("create schema holdfast"));
    }
    if (!found[0].boolean(1)) {
        HOLDFAST_TRY(
            transaction.defer("create table holdfast.migrations (part text, version integer, "
                              "applied_at timestamptz not null default now(), primary key (part, version))"));
    }
    const Rows newest = HOLDFAST_TRY(transaction.query(
        "select coalesce(max(version), 0) from holdfast.migrations where part = $1", {part}));
    return static_cast<std::size_t>(newest[0].integer(0));
}

}  // namespace

Result<> migrate(const Pool& pool, std::string_view part, std::span<const std::string_view> steps) {
    HOLDFAST_TRY(validate_name("the part's name", part, true));
    const auto upgrade = [&](Transaction& transaction) -> Result<> {
        // Waiting for another process's migration, and a long step, are bounded by the whole transaction.
        HOLDFAST_TRY(transaction.script(
            fmt::format("set local statement_timeout = {0}; set local lock_timeout = {0}; "
                        "select pg_advisory_xact_lock(hashtextextended('holdfast.migrations', 0))",
                        std::min<Duration>(transaction.deadline().left(), std::chrono::days{1}).count())));
        const std::size_t done = HOLDFAST_TRY(steps_done(transaction, part));
        if (done > steps.size()) {
            return fail(Error::conflict(fmt::format(
                "the tables of '{}' are at version {}, but this program knows only {}: upgrade it", part,
                done, steps.size())));
        }
        for (std::size_t version = done + 1; version <= steps.size(); ++version) {
            if (auto ran = transaction.script(std::string(steps[version - 1])); !ran) {
                return fail(ran.error().within(fmt::format("migration {} of '{}'", version, part)));
            }
            HOLDFAST_TRY(transaction.defer("insert into holdfast.migrations (part, version) values ($1, $2)",
                                           {part, version}));
        }
        return {};
    };
    return pool.transact(upgrade, {.idempotent = true});
}

Result<> migrate(const Pool& pool) {
    constexpr std::array steps{key_tables, outbox_tables, effect_tables};
    return migrate(pool, "holdfast", steps);
}

}  // namespace holdfast::postgres
