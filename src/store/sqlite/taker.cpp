#include "store/sqlite/taker.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "store/sqlite/attachments.hpp"
#include "store/sqlite/cursors.hpp"
#include "store/sqlite/runs.hpp"

namespace holdfast::detail::sqlite {
namespace {

constexpr std::string_view claim_columns =
    "priority, crashes, doom, key, custom_id, name, options, data, attempts, earlier_attempts, postponements,"
    " checkpoint, schedule, output_pieces, cursor_space, cursor_key";

}  // namespace

Taken Taker::take(TenantId tenant, const Share& share) {
    // Within a round the tenants rise, so no lane is read twice before its jobs are marked.
    if (tenant <= std::exchange(last_tenant_, tenant)) {
        mark_active();
    }
    Taken taken;
    if (tenant != 0 && share.jobs == 1) {
        if (reach_head(tenant)) {
            take_row(*heads_, tenant, share, taken);
        }
        return taken;
    }
    heads_.reset();
    for (Rows rows = waiting_jobs(tenant);
         taken.jobs < share.jobs && rows.next() && take_row(rows, tenant, share, taken);) {
    }
    return taken;
}

void Taker::mark_active() {
    heads_.reset();
    std::ranges::sort(unmarked_);
    for (const auto run : runs_of<Key>(unmarked_, [](Key one, Key next) { return next == one + 1; })) {
        // A job that runs alone is the only one claimed.
        tx_.db.execute(
            "UPDATE OR FAIL states SET list = ?, rank = ?, token = ?, lease_end = ?, alone = ?,"
            " started_at = ?, output_pieces = 0 WHERE key BETWEEN ? AND ?",
            list_of(queue_.id, JobState::active), claimant_.owner, claimant_.token,
            tx_.uptime + claimant_.options.lease, reply_.claims.front().alone, tx_.now, run.front(),
            run.back());
    }
    unmarked_.clear();
}

Rows Taker::waiting_jobs(TenantId tenant) {
    static const std::string select =
        fmt::format("SELECT {} FROM states JOIN jobs USING (key) WHERE list BETWEEN ? AND ?", claim_columns);
    static const std::string of_none = select + " ORDER BY list, rank";
    static const std::string of_tenant =
        select + " AND states.tenant = ? AND token IS NULL ORDER BY list, rank";
    const List split = list_of(queue_.id, JobState::waiting, tenant_bit);
    return tenant == 0
               ? tx_.db.query(of_none.c_str(), list_of(queue_.id, JobState::waiting), split - 1)
               : tx_.db.query(of_tenant.c_str(), split, last_list_of(queue_.id, JobState::waiting), tenant);
}

bool Taker::reach_head(TenantId tenant) {
    static const std::string sql = fmt::format(
        "SELECT lanes.tenant, list, {} FROM lanes LEFT JOIN states ON key = ("
        "  SELECT key FROM states WHERE tenant = lanes.tenant AND list BETWEEN ? AND ? AND token IS NULL"
        "  ORDER BY list, rank)"
        " LEFT JOIN jobs USING (key) WHERE queue = ? AND wake_at = 0 AND lanes.tenant >= ? ORDER BY 1",
        claim_columns);
    TenantId lane = 0;
    List list = 0;
    if (!heads_ || !heads_->next(lane, list) || lane != tenant) {
        heads_.reset();
        heads_.emplace(tx_.db.query(sql.c_str(), list_of(queue_.id, JobState::waiting, tenant_bit),
                                    last_list_of(queue_.id, JobState::waiting), queue_.id, tenant));
        std::ignore = heads_->next(lane, list);
    }
    return lane == tenant && list != 0;
}

bool Taker::take_row(Rows& rows, TenantId tenant, const Share& share, Taken& taken) {
    std::uint32_t priority = 0;
    std::uint32_t crashes = 0;
    std::optional<std::string> doom;
    rows.read(priority, crashes, doom);
    if (taken.jobs >= share.ordinary && priority > share.urgent_priority) {
        taken.held = true;
        return false;
    }
    const bool alone = !doom && crashes >= claimant_.options.alone_after_crashes.value_or(-1U);
    if (alone && !(idle_ && reply_.claims.empty())) {
        reply_.wants_idle_worker = index_;
        taken.ended = true;
        return false;
    }
    Claim& next = reply_.claims.emplace_back();
    next.lease = {.queue = index_, .token = claimant_.token, .tenant_handle = tenant};
    next.doom = std::move(doom);
    next.alone = alone;
    fill(next, rows);
    unmarked_.push_back(next.lease.handle);
    --queue_.count(JobState::waiting);
    ++queue_.count(JobState::active);
    queue_.events.add(EventType::active, next.lease.id);
    bytes_ += next.data.size();
    reply_.more = bytes_ >= bytes_per_call;
    ++taken.jobs;
    taken.ended = alone || reply_.more;
    return !taken.ended;
}

/// From the rest of its row.
void Taker::fill(Claim& next, Rows& rows) {
    bool has_output = false;
    Partition partition;
    rows.read(next.lease.handle, next.lease.id, next.name, next.options, next.data, next.attempts_made,
              next.earlier_attempts, next.postponements, next.checkpoint, next.schedule, has_output,
              partition.space);
    complete_id(next.lease.id, next.lease.handle);
    if (has_output) {
        delete_attachments(tx_, next.lease.handle, Attachment::output);
    }
    if (!partition.space.empty()) {
        rows.read(partition.key);
        Cursor cursor = read_cursor(tx_, partition);
        next.cursor = std::move(cursor.value);
        next.cursor_version = cursor.version;
    }
}

}  // namespace holdfast::detail::sqlite
