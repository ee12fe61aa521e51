#include "store/sqlite/tenant_rows.hpp"

#include <algorithm>
#include <cstring>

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

}  // namespace

TenantRows::Block& TenantRows::block_of(TenantId id) {
    if (last_block_ && last_block_->first == id / block_size) {
        return last_block_->second;
    }
    const auto [place, is_new] = blocks_.try_emplace(id / block_size);
    last_block_ = &*place;
    Block& block = place->second;
    if (const auto bytes =
            is_new ? db_.value<std::string>("SELECT bytes FROM tenant_counts WHERE block = ?", place->first)
                   : std::nullopt) {
        if (bytes->size() != sizeof block.slots) {
            throw BadResult(Error::permanent("the store's tenants are damaged"));
        }
        std::memcpy(block.slots.data(), bytes->data(), sizeof block.slots);
    }
    return block;
}

void TenantRows::store(TenantId id, const Slot& slot) {
    Block& block = block_of(id);
    block.slots.at(static_cast<std::size_t>(id % block_size)) = slot;
    block.changed = true;
}

TenantRow* TenantRows::find(TenantId id) {
    if (id == 0) {
        return nullptr;
    }
    Block& block = block_of(id);
    const auto index = static_cast<std::size_t>(id % block_size);
    const Slot& slot = block.slots.at(index);
    std::optional<TenantRow>& known = block.rows.at(index);
    if (known || !slot.exists) {
        return known ? &*known : nullptr;
    }
    TenantRow& row = *rows_.emplace_back(&known.emplace());
    row.id = id;
    row.stored_counts = {.backlog = slot.backlog,
                         .active = slot.active,
                         .finished = slot.finished,
                         .full_at = slot.full_at,
                         .window = WallTime{Duration{slot.window.value()}},
                         .started = slot.started,
                         .started_before = slot.started_before};
    static_cast<TenantCounts&>(row) = row.stored_counts;
    if (slot.has_state &&
        db_.query("SELECT settings, paused, pinned, cooldown_until, probes_from, next_probe, probe_wait,"
                  " adapted, review_at, memo, is_full, forget_at FROM tenant_states WHERE id = ?",
                  id)
            .next(row.settings, row.paused, row.pinned, row.cooldown_until, row.probing.from,
                  row.probing.next, row.probing.wait, row.pace.limit, row.pace.review_at, row.pace.memo,
                  row.full, row.forget_at)) {
        row.stored_state = static_cast<const TenantState&>(row);
    }
    return &row;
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
    Slot slot{};
    slot.exists = 1;
    store(id, slot);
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
    for (TenantRow* row : rows_) {
        if (std::exchange(row->freed_slot, false) && row->full) {
            found.push_back(row);
        }
    }
    return found;
}

void TenantRows::write_back(WallTime now) {
    for (TenantRow* held : rows_) {
        TenantRow& row = *held;
        set_time_to_forget(row, now);
        const TenantState& state = row;
        const bool state_changed = state != row.stored_state;
        if (state_changed) {
            db_.execute("REPLACE INTO tenant_states VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row.id,
                        row.settings, row.paused, row.pinned, row.cooldown_until, row.probing.from,
                        row.probing.next, row.probing.wait, row.pace.limit, row.pace.review_at, row.pace.memo,
                        row.full, row.forget_at);
        }
        if (state_changed || static_cast<const TenantCounts&>(row) != row.stored_counts) {
            store(row.id, {.backlog = row.backlog,
                           .active = static_cast<std::uint32_t>(row.active),
                           .finished = row.finished,
                           .full_at = row.full_at,
                           .window = row.window.time_since_epoch().count(),
                           .started = row.started,
                           .started_before = row.started_before,
                           .exists = 1,
                           .has_state = static_cast<std::uint8_t>(state != TenantState{})});
        }
    }
    forget_some(now);
    for (const auto& [number, block] : blocks_) {
        if (block.changed && std::ranges::any_of(block.slots, &Slot::exists)) {
            db_.execute("REPLACE INTO tenant_counts VALUES (?, ?)", number,
                        Bytes{{reinterpret_cast<const char*>(block.slots.data()), sizeof block.slots}});
        } else if (block.changed) {
            db_.execute("DELETE FROM tenant_counts WHERE block = ?", number);
        }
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
        store(*id, {});
        db_.execute("DELETE FROM tenant_states WHERE id = ?", id);
        db_.execute("DELETE FROM lanes WHERE tenant = ?", id);
    }
}

}  // namespace holdfast::detail::sqlite
