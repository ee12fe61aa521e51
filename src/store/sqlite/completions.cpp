#include "store/sqlite/completions.hpp"

#include "store/sqlite/deduplication.hpp"
#include "store/sqlite/flows.hpp"

namespace holdfast::detail::sqlite {
namespace {

const Complete* plain_completion(const JobWrite& write) {
    return write.changes ? nullptr : std::get_if<Complete>(&write.settlement);
}

void count_completion(Transaction& tx, QueueRow& queue, const Lease& lease, std::string_view result) {
    --queue.count(JobState::active);
    ++queue.count(JobState::completed);
    ++queue.totals.completed;
    if (TenantRow* tenant = tx.tenants.find(lease.tenant_handle)) {
        tenant->leave(JobState::active);
        ++tenant->finished;
    }
    queue.events.add(EventType::completed, lease.id, result);
}

}  // namespace

bool complete_alike(const JobWrite& previous, const JobWrite& next) {
    const Complete* first = plain_completion(previous);
    const Complete* second = plain_completion(next);
    return first && second && next.lease.handle == previous.lease.handle + 1 &&
           next.lease.token == previous.lease.token && next.lease.queue == previous.lease.queue &&
           first->result == second->result;
}

std::vector<bool> complete_together(Transaction& tx, QueueRow& queue, std::int64_t owner,
                                    std::span<const JobWrite> run) {
    std::vector<bool> done(run.size());
    const Complete* complete = plain_completion(run.front());
    if (!complete) {
        return done;
    }
    const Key first = run.front().lease.handle;
    const Key last = run.back().lease.handle;
    const List completed = list_of(queue.id, JobState::completed);
    const std::int64_t key_to_rank = queue.back + 1 - first;
    queue.back += std::ssize(run);
    // A `+` keeps SQLite off an index, by which it could not change the rows in one pass.
    const auto update = [&](Linked linked) {
        return tx.db.execute(
            "UPDATE OR FAIL states SET list = ?, rank = key + ?, finished_at = ?, result = ?,"
            " attempts = attempts + 1, token = NULL, lease_end = NULL, alone = 0, doom = NULL, error = NULL"
            " WHERE key BETWEEN ? AND ? AND linked <= ? AND +list = ? AND +rank = ? AND token = ?"
            " AND NOT open AND pending_children = 0",
            completed, key_to_rank, tx.now, complete->result, first, last, linked,
            list_of(queue.id, JobState::active), owner, run.front().lease.token);
    };
    if (update(Linked::on_removal) == std::ssize(run)) {
        for (const JobWrite& write : run) {
            count_completion(tx, queue, write.lease, complete->result);
        }
        done.flip();
        return done;
    }

    update(Linked::on_end);
    std::vector<EndedChild> children;
    std::vector<std::pair<const Lease*, std::string>> deduplicated;
    for (Rows rows = tx.db.query("SELECT key, parent_queue, parent_id, on_failure, deduplication"
                                 " FROM states CROSS JOIN jobs USING (key)"
                                 " WHERE key BETWEEN ? AND ? AND +list = ? AND +rank = key + ?",
                                 first, last, completed, key_to_rank);
         rows.next();) {
        Key key = 0;
        ParentLink link;
        std::string deduplication;
        rows.read(key, link.parent.queue, link.parent.id, link.on_failure, deduplication);
        const auto index = static_cast<std::size_t>(key - first);
        const Lease& lease = run[index].lease;
        done[index] = true;
        count_completion(tx, queue, lease, complete->result);
        if (!link.parent.id.empty()) {
            children.push_back({.job = {.queue = queue.name, .id = lease.id}, .link = std::move(link)});
        }
        if (!deduplication.empty()) {
            deduplicated.emplace_back(&lease, std::move(deduplication));
        }
    }
    tell_parents(tx, children, ChildEnd::completed, complete->result);
    for (const auto& [lease, id] : deduplicated) {
        release_deduplication(tx, {.queue = &queue, .key = lease->handle, .id = lease->id}, id, false);
    }
    return done;
}

}  // namespace holdfast::detail::sqlite
