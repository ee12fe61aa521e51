#include "store/sqlite/job_row.hpp"

#include "core/text.hpp"
#include "store/sqlite/runs.hpp"

namespace holdfast::detail::sqlite {

void JobRow::uncount() const {
    --queue->count(state());
    if (tenant) {
        tenant->leave(state());
    }
}

void JobRow::move_to(JobState next, std::int64_t next_rank) {
    // A new job is in no list yet.
    if (list != 0) {
        uncount();
    }
    ++queue->count(next);
    if (tenant) {
        ++tenant->count(next);
    }
    const std::uint32_t place = tenant ? tenant_bit | priority : priority;
    list = list_of(queue->id, next, next == JobState::waiting ? place : 0);
    rank = next_rank;
    token.reset();
    alone = false;
}

void JobRow::enqueue(End end) {
    move_to(JobState::waiting, end == End::front ? --queue->front : ++queue->back);
    queue->events.add(EventType::waiting, id);
    queue->has_news = true;
    if (tenant && std::exchange(tenant->joined, queue->id) != queue->id) {
        queue->has_tenants = true;
        queue->joining.push_back(tenant);
    }
}

void JobRow::delay_until(WallTime due) {
    move_to(JobState::delayed, due.time_since_epoch().count());
    queue->events.add(EventType::delayed, id, std::to_string(rank));
    queue->has_news = true;
}

void JobRow::await_children() {
    move_to(JobState::waiting_children, ++queue->back);
    queue->events.add(EventType::waiting_children, id);
}

std::optional<Key> find_key(Transaction& tx, const QueueRow& queue, std::string_view id) {
    const auto number = parse_number<std::int64_t>(id);
    if (number && *number > 0 && *number <= last_number && !id.starts_with('0')) {
        return tx.db.value<Key>("SELECT key FROM jobs WHERE key = ? AND custom_id IS NULL",
                                key_of(queue.id, *number));
    }
    return tx.db.value<Key>("SELECT key FROM jobs WHERE key >> 44 = ? AND custom_id = ?", queue.id, id);
}

std::optional<JobRow> load_job(Transaction& tx, QueueRow& queue, Key key) {
    tx.new_states.flush(tx.db);
    JobRow job{.queue = &queue, .key = key};
    TenantId tenant = 0;
    Rows rows = tx.db.query(
        "SELECT states.tenant, custom_id, list, rank, priority, linked, open, pending_children, token, alone,"
        " attempts, earlier_attempts, crashes, postponements, output_pieces, finished_at, doom, error"
        " FROM states JOIN jobs USING (key) WHERE key = ?",
        key);
    if (queue_of(key) != queue.id ||
        !rows.next(tenant, job.id, job.list, job.rank, job.priority, job.linked, job.open,
                   job.pending_children, job.token, job.alone, job.attempts, job.earlier_attempts,
                   job.crashes, job.postponements, job.output_pieces, job.finished_at, job.doom, job.error)) {
        return std::nullopt;
    }
    complete_id(job.id, key);
    job.tenant = tx.tenants.find(tenant);
    return job;
}

std::optional<JobRow> find_job(Transaction& tx, const JobRef& job) {
    QueueRow* queue = tx.find_queue(job.queue);
    const auto key = queue ? find_key(tx, *queue, job.id) : std::nullopt;
    return key ? load_job(tx, *queue, *key) : std::nullopt;
}

void save_places(Transaction& tx, std::span<const NewPlace> places, const char* sql) {
    const auto follows = [](const NewPlace& one, const NewPlace& next) {
        return next.key == one.key + 1 && next.list == one.list && next.rank == one.rank + 1;
    };
    for (const auto run : runs_of(places, follows)) {
        const NewPlace& first = run.front();
        tx.db.execute(sql, first.list, first.rank - first.key, first.key, run.back().key);
    }
}

void link_until_end(Transaction& tx, Key key) {
    tx.new_states.flush(tx.db);
    tx.db.execute("UPDATE states SET linked = ? WHERE key = ?", Linked::on_end, key);
}

void save(Transaction& tx, const JobRow& job) {
    tx.db.execute(
        "UPDATE OR FAIL states SET (list, rank, open, pending_children, token, alone, attempts,"
        " earlier_attempts, crashes, postponements, output_pieces, finished_at, doom, error)"
        " = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE key = ?",
        job.list, job.rank, job.open, job.pending_children, job.token, job.alone, job.attempts,
        job.earlier_attempts, job.crashes, job.postponements, job.output_pieces, job.finished_at, job.doom,
        job.error, job.key);
}

}  // namespace holdfast::detail::sqlite
