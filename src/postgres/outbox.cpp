#include <fmt/core.h>

#include <holdfast/core/trace.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "postgres/errors.hpp"
#include "postgres/outbox_rows.hpp"

namespace holdfast::postgres {
namespace {

StoredEvent event_of(const Row& row) {
    Trace trace = Trace::received(row.text(6), "", row.text(5));
    return {{.topic = row.text(0),
             .key = row.text(1),
             .name = row.text(2),
             .payload = row.text(3),
             .tenant = row.text(4),
             .correlation_id = std::move(trace.correlation_id),
             .traceparent = std::move(trace.parent)},
            row.integer(7),
            row.text(8),
            WallTime{Duration{row.integer(9)}},
            static_cast<std::uint32_t>(row.integer(10)),
            row.text(11)};
}

Result<> change_set_aside(const Pool& pool, std::string_view change, std::int64_t row) {
    const Rows changed = HOLDFAST_TRY(
        pool.batch({{"select holdfast.lock_topic(topic) from holdfast.outbox where id = $1", {row}},
                    {.sql = "notify holdfast_outbox"},
                    {fmt::format("{} where id = $1 and state = 'set_aside'", change), {row}}}));
    if (changed.affected() == 0) {
        return fail(Error::not_found(fmt::format("the outbox has no row {} that is set aside", row)));
    }
    return {};
}

}  // namespace

Statement use_outbox_indexes() {
    return {.sql =
                "select set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true), "
                "set_config('enable_bitmapscan', 'off', true), set_config('jit', 'off', true), "
                "set_config('plan_cache_mode', 'force_generic_plan', true)"};
}

std::string topics_in_state(std::string_view state) {
    return fmt::format(R"sql({0}_topics (topic) as (
        select (select topic from holdfast.outbox where state = '{0}' order by topic limit 1)
        union all
        select (select topic from holdfast.outbox where state = '{0}' and topic > last.topic
                order by topic limit 1)
        from {0}_topics last where last.topic is not null))sql",
                       state);
}

Result<std::vector<StoredEvent>> read_events(const Pool& pool, std::string_view payload,
                                             const Statement& selection, const Deadline& deadline) {
    const std::string sql = fmt::format(
        "select topic, key, coalesce(nullif(name, ''), 'event'), {}, tenant, correlation_id, traceparent,"
        " id, event_id, (date_part('epoch', created_at) * 1000)::bigint, attempts, error from {}",
        payload, selection.sql);
    const Rows rows = HOLDFAST_TRY(pool.batch({use_outbox_indexes(), {sql, selection.parameters}},
                                              {.deadline = deadline, .read_only = true}));
    std::vector<StoredEvent> events;
    events.reserve(rows.size());
    for (const Row& row : rows) {
        events.push_back(event_of(row));
    }
    return events;
}

Result<> publish(Transaction& transaction, const Event& event) {
    HOLDFAST_TRY(validate_name("the event's topic", event.topic, true));
    HOLDFAST_TRY(validate_name("the event's key", event.key));
    HOLDFAST_TRY(validate_name("the event's name", event.name));
    HOLDFAST_TRY(validate_name("the event's tenant", event.tenant));
    HOLDFAST_TRY(validate_name("the event's correlation id", event.correlation_id));
    HOLDFAST_TRY(validate_name("the event's traceparent", event.traceparent));
    if (event.payload.size() > (std::size_t{16} << 20)) {
        return fail(Error::invalid_input("the event's payload is over the limit of 16MiB"));
    }
    const bool has_trace = !event.correlation_id.empty() || !event.traceparent.empty();
    const Trace& trace = current_trace();
    // A caller may have sent a longer traceparent of a later version, which must not fail the transaction.
    const std::string_view inherited = trace.parent.size() <= 255 ? std::string_view(trace.parent) : "";
    return transaction.defer(
        "insert into holdfast.outbox (topic, key, name, payload, tenant, correlation_id, traceparent) "
        "values ($1, $2, $3, $4, $5, $6, $7)",
        {event.topic, event.key, event.name, event.payload, event.tenant,
         has_trace ? event.correlation_id : trace.correlation_id,
         has_trace ? std::string_view(event.traceparent) : inherited});
}

Result<std::vector<StoredEvent>> list_set_aside(const Pool& pool, std::int64_t after, std::uint32_t limit) {
    HOLDFAST_TRY(validate_range("the limit", limit, 1, 1000));
    return read_events(
        pool, "case when octet_length(payload) <= 65536 then payload end",
        {"holdfast.outbox where state = 'set_aside' and id > $1 order by id limit $2", {after, limit}}, {});
}

Result<> retry_set_aside(const Pool& pool, std::int64_t row) {
    return change_set_aside(pool, "update holdfast.outbox set state = 'ready', attempts = 0", row);
}

Result<> discard_set_aside(const Pool& pool, std::int64_t row) {
    return change_set_aside(pool, "delete from holdfast.outbox", row);
}

Result<OutboxStatus> outbox_status(const Pool& pool, Deadline deadline) {
    // A row that was held or set aside has no `retry_at`. Its age says nothing of how the relays keep up.
    const std::string sql = fmt::format(R"sql(
        with recursive {},
        ready as (select from holdfast.outbox where state = 'ready' order by topic, id limit 100000),
        retrying as (select attempts, created_at from holdfast.outbox where state = 'retrying' limit 100000),
        held as (select from holdfast.outbox where state <> 'ready' and state = 'held'
                 order by topic, key, id limit 100000),
        set_aside as (select from holdfast.outbox where state = 'set_aside' limit 100000)
        select least((select count(*) from ready) + (select count(*) from retrying), 100000),
               (select count(*) from held), (select count(*) from set_aside),
               greatest(0, date_part('epoch', clock_timestamp() - least(
                   (select min(created_at) from retrying where attempts = 0),
                   (select min((select created_at from holdfast.outbox
                                where state = 'ready' and topic = each.topic and attempts = 0
                                  and (retry_at is not null or not has_waited)
                                order by topic, id limit 1)) from ready_topics each))) * 1000)::bigint)sql",
                                        topics_in_state("ready"));
    const Row row = HOLDFAST_TRY(
        pool.batch({use_outbox_indexes(), {.sql = sql}}, {.deadline = deadline, .read_only = true}))[0];
    return OutboxStatus{.pending = static_cast<std::uint64_t>(row.integer(0)),
                        .held = static_cast<std::uint64_t>(row.integer(1)),
                        .set_aside = static_cast<std::uint64_t>(row.integer(2)),
                        .oldest_pending_age = Duration{row.integer(3)}};
}

}  // namespace holdfast::postgres
