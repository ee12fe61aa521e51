#include "postgres/claims.hpp"

#include <map>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "postgres/outbox_rows.hpp"

namespace holdfast::postgres {
namespace {

// The search for free rows looks at no more than 20,000, however long a line another relay is working on.
// Keys are looked up one by one only in a topic where something waits.
constexpr std::string_view claim_sql = R"sql(
    with candidates as materialized (
        select id, key, bytes,
               (select true from holdfast.outbox where topic = $1 and state <> 'ready'
                order by topic, key, id limit 1) is not null
               and key <> '' and (select id from holdfast.outbox
                                  where topic = $1 and key = oldest.key and state <> 'ready'
                                  order by topic, key, id limit 1) < id as is_behind
        from (select id, key, octet_length(payload) as bytes from holdfast.outbox
              where state = 'ready' and topic = $1 order by topic, id limit 20000) oldest
        where id not in (select unnest(ids) from holdfast.outbox_claims where topic = $1)
          and coalesce(key, '') not in (select unnest(keys) from holdfast.outbox_claims where topic = $1)
        limit $2),
    held as (
        update holdfast.outbox set state = 'held', has_waited = true
        where id = any (array(select id from candidates where is_behind)) returning id),
    taken as (
        select array_agg(id) as ids, coalesce(array_agg(key) filter (where key <> ''), '{}') as keys
        from (select id, key, sum(bytes) over (rows unbounded preceding) - bytes as bytes_before
              from candidates where is_behind is not true) free
        where bytes_before < 33554432),
    claim as (
        insert into holdfast.outbox_claims
        select $3, $4, $1, ids, keys, clock_timestamp() + $5::interval from taken where ids is not null)
    select array_to_string(ids, ','), exists (select from held) from taken)sql";

Statement lock_of_topic(const std::string& topic) {
    return {"select holdfast.lock_topic($1)", {topic}};
}

Statement end_of_claim(const Claimant& claimant) {
    return {"delete from holdfast.outbox_claims where id = $1", {claimant.id}};
}

}  // namespace

Result<std::vector<BusyTopic>> find_busy_topics(const Pool& pool, const Deadline& deadline) {
    const std::string sql = fmt::format(R"sql(
        with recursive {}, {}
        select topic, true from ready_topics where topic is not null
        union all
        select topic, (select retry_at from holdfast.outbox where state = 'retrying' and topic = each.topic
                       order by topic, retry_at limit 1) <= now()
        from retrying_topics each where topic is not null)sql",
                                        topics_in_state("ready"), topics_in_state("retrying"));
    const Rows rows = HOLDFAST_TRY(
        pool.batch({use_outbox_indexes(), {.sql = sql}}, {.deadline = deadline, .read_only = true}));
    std::map<std::string, bool> has_work;
    for (const Row& row : rows) {
        has_work[row.text(0)] |= row.text(1) == "t";
    }
    std::vector<BusyTopic> topics;
    topics.reserve(has_work.size());
    for (const auto& [name, is_due] : has_work) {
        topics.push_back({name, is_due});
    }
    return topics;
}

Result<Claim> claim_rows(const Pool& pool, const Claimant& claimant, const std::string& topic,
                         std::uint32_t limit, const Deadline& lease) {
    const Rows rows = HOLDFAST_TRY(
        pool.batch({use_outbox_indexes(),
                    lock_of_topic(topic),
                    end_of_claim(claimant),
                    {R"sql(delete from holdfast.outbox_claims
                where topic = $1 and (expires_at < clock_timestamp() or pg_try_advisory_xact_lock_shared(relay)))sql",
                     {topic}},
                    {R"sql(update holdfast.outbox set state = 'ready' where id = any (array(
                    select id from holdfast.outbox where state = 'retrying' and topic = $1 and retry_at <= now()
                    order by topic, retry_at limit $2)))sql",
                     {topic, (limit + 1) / 2}},
                    {std::string(claim_sql), {topic, limit, claimant.id, claimant.relay, lease.left()}}},
                   {.deadline = lease, .idempotent = true}));
    Claim claim{.held_some = rows[0].boolean(1)};
    const std::string ids = rows[0].text(0);
    for (const std::string_view id : split(ids, ',')) {
        if (const auto row = parse_number<std::int64_t>(id)) {
            claim.rows.push_back(*row);
        }
    }
    return claim;
}

Result<> settle_claim(const Pool& pool, const Claimant& claimant, const std::string& topic,
                      const Judgement& verdict, const Deadline& deadline) {
    std::vector<Statement> statements{use_outbox_indexes(), lock_of_topic(topic)};
    for (const Setback& setback : verdict.setbacks) {
        statements.push_back({R"sql(update holdfast.outbox
                   set state = $2, has_waited = true, attempts = $3, retry_at = now() + $4::interval, error = $5
                   where id = $1 and exists (select from holdfast.outbox_claims where id = $6))sql",
                              {setback.event->row, setback.wait ? "retrying" : "set_aside", setback.attempts,
                               setback.wait, setback.error, claimant.id}});
    }
    statements.push_back({"delete from holdfast.outbox where id = any ($1)", {verdict.delivered}});
    statements.push_back(end_of_claim(claimant));
    HOLDFAST_TRY(pool.batch(statements, {.deadline = deadline, .idempotent = true}));
    return {};
}

}  // namespace holdfast::postgres
