#include "store/sqlite/tenant_rows.hpp"

#include "jobs/store.hpp"
#include "jobs/tenant_json.hpp"
#include "jobs/tenant_limits.hpp"

namespace holdfast::detail::sqlite {
namespace {

void set_time_to_forget(TenantRow& tenant, WallTime now) {
    if (tenant.backlog + tenant.active + tenant.finished > 0 || !tenant.settings.empty() || tenant.paused ||
        tenant.pinned > 0) {
        tenant.forget_at.reset();
    } else if (!tenant.forget_at) {
        const WallTime full_at{Duration{tenant.full_at / 1000}};
        tenant.forget_at = std::max({now, tenant.cooldown_until, full_at}) + std::chrono::hours{1};
    }
}

auto count_columns(const TenantRow& row) {
    return std::tuple(row.id, row.backlog, row.active, row.finished, row.full_at, row.window, row.started,
                      row.started_before, static_cast<const TenantState&>(row) != TenantState{});
}

/// Writes as many of `rows` as fill whole statements, and leaves the rest. Starting one costs more than a
/// row.
template <std::size_t... Place>
void write_counts(Database& db, std::span<const TenantRow* const>& rows,
                  std::index_sequence<Place...> places) {
    static const std::string sql = ("REPLACE INTO tenants VALUES" + ... +
                                    (std::string(Place > 0 ? "," : "") + " (?, ?, ?, ?, ?, ?, ?, ?, ?)"));
    for (; rows.size() >= places.size(); rows = rows.subspan(places.size())) {
        std::apply([&](const auto&... values) { db.execute(sql.c_str(), values...); },
                   std::tuple_cat(count_columns(*rows[Place])...));
    }
}

}  // namespace

void TenantRows::read_range(TenantId first, TenantId last) {
    // Most tenants have nothing in the later columns, and SQLite charges for each that is read.
    Rows rows = db_.query(
        "SELECT id, backlog, active, finished, full_at, window_at, started, started_before, has_state"
        " FROM tenants WHERE id BETWEEN ? AND ?",
        first, last);
    for (TenantId id = 0; rows.next(id);) {
        const auto [place, is_new] = rows_.try_emplace(id);
        TenantRow& row = place->second;
        bool has_state = false;
        if (is_new) {
            row.id = id;
            rows.read(row.backlog, row.active, row.finished, row.full_at, row.window, row.started,
                      row.started_before, has_state);
            row.stored_counts = static_cast<const TenantCounts&>(row);
        }
        if (has_state && db_.query("SELECT settings, paused, pinned, cooldown_until, probes_from, next_probe,"
                                   " probe_wait, adapted, review_at, memo, is_full, forget_at"
                                   " FROM tenant_states WHERE id = ?",
                                   id)
                             .next(row.settings, row.paused, row.pinned, row.cooldown_until, row.probing.from,
                                   row.probing.next, row.probing.wait, row.pace.limit, row.pace.review_at,
                                   row.pace.memo, row.full, row.forget_at)) {
            row.stored_state = static_cast<const TenantState&>(row);
        }
    }
}

void TenantRows::read_ahead(TenantId first, TenantId last, std::size_t needed) {
    if (last > first && std::cmp_less(last - first, 2 * needed)) {
        read_range(first, last);
    }
}

TenantRow* TenantRows::find(TenantId id) {
    auto found = rows_.find(id);
    if (id != 0 && found == rows_.end()) {
        read_range(id, id);
        found = rows_.find(id);
    }
    return found == rows_.end() ? nullptr : &found->second;
}

TenantRow* TenantRows::find(const std::string& name) {
    TenantRow*& row = by_name_[name];
    if (!row) {
        row = find(
            db_.value<TenantId>("SELECT id FROM tenant_names WHERE prefix = ? AND name = ?", prefix_, name)
                .value_or(0));
    }
    return row;
}

TenantRow& TenantRows::find_or_create(const std::string& name) {
    if (TenantRow* row = find(name)) {
        return *row;
    }
    db_.execute("INSERT INTO tenant_names (prefix, name) VALUES (?, ?)", prefix_, name);
    const TenantId id = sqlite3_last_insert_rowid(db_.handle());
    db_.execute("INSERT INTO tenants (id) VALUES (?)", id);
    ++created_;
    return *(by_name_[name] = find(id));
}

std::string TenantRows::tier_text(const std::string& settings) {
    const std::string note = std::string(tier_note_prefix) + decode_settings(settings).tier;
    return db_.value<std::string>("SELECT text FROM notes WHERE prefix = ? AND name = ?", prefix_, note)
        .value_or("");
}

const Tier& TenantRows::limits(const std::string& settings) {
    const auto [place, is_new] = limits_.try_emplace(settings);
    if (is_new) {
        place->second = with_settings(decode_tier(tier_text(settings)), decode_settings(settings));
    }
    return place->second;
}

std::vector<TenantRow*> TenantRows::freed() {
    std::vector<TenantRow*> found;
    for (auto& [id, row] : rows_) {
        if (std::exchange(row.freed_slot, false) && row.full) {
            found.push_back(&row);
        }
    }
    return found;
}

void TenantRows::write_back(WallTime now) {
    std::vector<const TenantRow*> changed;
    for (auto& [id, row] : rows_) {
        set_time_to_forget(row, now);
        const TenantState& state = row;
        const bool state_changed = state != row.stored_state;
        if (state_changed) {
            db_.execute("REPLACE INTO tenant_states VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id,
                        row.settings, row.paused, row.pinned, row.cooldown_until, row.probing.from,
                        row.probing.next, row.probing.wait, row.pace.limit, row.pace.review_at, row.pace.memo,
                        row.full, row.forget_at);
        }
        if (state_changed || static_cast<const TenantCounts&>(row) != row.stored_counts) {
            changed.push_back(&row);
        }
    }
    std::span<const TenantRow* const> left = changed;
    write_counts(db_, left, std::make_index_sequence<10>());
    write_counts(db_, left, std::make_index_sequence<1>());
    if (created_ > 0) {
        forget_some(now);
    }
}

/// More than were made, so that idle ones cannot pile up.
void TenantRows::forget_some(WallTime now) {
    for (std::size_t left = 2 * created_; left > 0; --left) {
        const auto id = db_.value<TenantId>("SELECT id FROM tenant_states WHERE forget_at <= ?", now);
        if (!id) {
            return;
        }
        db_.execute("DELETE FROM tenant_names WHERE id = ?", id);
        db_.execute("DELETE FROM tenants WHERE id = ?", id);
        db_.execute("DELETE FROM tenant_states WHERE id = ?", id);
        db_.execute("DELETE FROM lanes WHERE tenant = ?", id);
    }
}

}  // namespace holdfast::detail::sqlite
