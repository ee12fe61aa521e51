#include "store/sqlite/tenants.hpp"

#include "jobs/tenant_limits.hpp"
#include "store/sqlite/job_row.hpp"
#include "store/sqlite/lanes.hpp"

namespace holdfast::detail::sqlite {
namespace {

Duration cooldown_left(const Transaction& tx, const TenantRow& tenant) {
    return std::max(tenant.cooldown_until - tx.now, Duration{});
}

PaceReport& report_on(Transaction& tx, TenantRow& tenant, std::map<TenantId, PaceReport>& reports) {
    const auto [place, is_new] = reports.try_emplace(tenant.id);
    if (is_new) {
        const auto [started, started_before] = TenantGate(tenant, tx.tenants.limits(tenant), tx.now).starts();
        place->second = {
            .tenant =
                tx.db.value<std::string>("SELECT name FROM tenant_names WHERE id = ?", tenant.id).value(),
            .tier = tx.tenants.tier_text(tenant.settings),
            .settings = tenant.settings,
            .pace = tenant.pace,
            .now = tx.now,
            .active = static_cast<std::uint32_t>(tenant.stored_counts.active),
            .started = std::max(started, started_before)};
    }
    return place->second;
}

}  // namespace

std::vector<TenantRecord> read_tenants(Transaction& tx, const std::string& first, std::size_t limit) {
    std::vector<TenantRecord> records;
    Rows rows = tx.db.query("SELECT id, name FROM tenant_names WHERE prefix = ? AND name >= ? ORDER BY name",
                            tx.prefix, first);
    std::string name;
    for (TenantId id = 0; records.size() < limit && rows.next(id, name);) {
        const TenantRow& tenant = *tx.tenants.find(id);
        records.push_back({.name = name,
                           .settings = tenant.settings,
                           .backlog = tenant.backlog,
                           .active = tenant.active,
                           .cooldown = cooldown_left(tx, tenant),
                           .probing = tenant.probing.from.has_value(),
                           .paused = tenant.paused,
                           .pinned = tenant.pinned,
                           .adapted = tenant.pace.limit});
    }
    return records;
}

void change_tenant(Transaction& tx, const TenantChange& change) {
    TenantRow& tenant = tx.tenants.find_or_create(change.name);
    if (change.paused == false) {
        static_cast<TenantState&>(tenant) = {.settings = tenant.settings, .pinned = tenant.pinned};
    }
    tenant.paused = change.paused.value_or(tenant.paused);
    tenant.settings = change.settings.value_or(tenant.settings);
    tenant.pinned = change.pinned.value_or(tenant.pinned);
    wake_lanes(tx, tenant);
}

std::optional<Error> quota_refusal(Transaction& tx, const NewJob& job) {
    const JobOptions& options = job.spec.opts;
    TenantRow* tenant = options.tenant.empty() ? nullptr : tx.tenants.find(options.tenant);
    const std::uint64_t most = tenant ? tx.tenants.limits(*tenant).max_backlog : 0;
    if (most == 0 || tenant->backlog < most ||
        (!options.id.empty() && find_job(tx, {.queue = job.queue, .id = options.id}))) {
        return std::nullopt;
    }
    return backlog_error(options.tenant, cooldown_left(tx, *tenant));
}

void write_pace(Transaction& tx, const PaceWrite& write) {
    if (TenantRow* tenant = tx.tenants.find(write.tenant); tenant && tenant->pace.memo == write.read_memo) {
        tenant->pace = write.pace;
        wake_lanes(tx, *tenant);
    }
}

void apply_holdups(Transaction& tx, QueueRow& queue, const JobWrite& write, WallTime started,
                   std::map<TenantId, PaceReport>& reports) {
    const bool completed = std::holds_alternative<Complete>(write.settlement);
    const bool cools = write.holdup && write.holdup->cause == Holdup::Cause::cooldown;
    const bool trips = write.holdup && !cools;
    TenantRow* tenant = tx.tenants.find(write.lease.tenant_handle);
    if (queue.probing.from || (trips && !tenant)) {
        queue.probing.settle(tenant ? std::nullopt : write.holdup, completed, started, tx.now);
        queue.has_news = true;
    }
    if (!tenant) {
        return;
    }
    if (cools) {
        tenant->cooldown_until = std::max(tenant->cooldown_until, tx.now + write.holdup->wait);
    }
    if (cools || (completed && tenant->pace.review_at.value_or(WallTime::max()) <= tx.now)) {
        PaceReport& report = report_on(tx, *tenant, reports);
        std::optional<WallTime>& last = cools ? report.throttled : report.completed;
        last = std::max(last.value_or(started), started);
    }
    if (tenant->probing.from || trips) {
        tenant->probing.settle(write.holdup, completed, started, tx.now);
        wake_lanes(tx, *tenant);
    }
}

std::optional<WallTime> start_if_it_matters(Transaction& tx, const QueueRow& queue, const JobWrite& write) {
    const TenantRow* tenant = tx.tenants.find(write.lease.tenant_handle);
    const bool matters =
        write.holdup || queue.probing.from ||
        (tenant && (tenant->probing.from || tenant->pace.review_at.value_or(WallTime::max()) <= tx.now));
    return matters && write.settles()
               ? tx.db.value<WallTime>("SELECT started_at FROM states WHERE key = ?", write.lease.handle)
               : std::nullopt;
}

}  // namespace holdfast::detail::sqlite
