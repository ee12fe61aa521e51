#pragma once

// Holdfast's tables. Each is a step of `migrate`, and never changes once it is released.

#include <string_view>

namespace holdfast::postgres {

inline constexpr std::string_view key_tables = R"sql(
create table holdfast.idempotency (
    tenant text collate "C" not null,
    key text collate "C" not null,
    request_hash bytea not null,
    state text not null,
    -- The run that holds a lease, and until when. An outcome that is unknown has been so since then.
    owner text,
    lease_until timestamptz,
    -- A response has a status. A final error has a kind and a code instead, and its message as the body.
    status integer,
    headers bytea,
    body bytea,
    error_kind smallint,
    error_code smallint,
    -- Null while the outcome is open.
    expires_at timestamptz,
    primary key (tenant, key)
);
create index idempotency_expiry on holdfast.idempotency (expires_at);

create table holdfast.inbox (
    consumer text collate "C" not null,
    tenant text collate "C" not null,
    message_id text collate "C" not null,
    expires_at timestamptz not null,
    primary key (consumer, tenant, message_id)
);
create index inbox_expiry on holdfast.inbox (expires_at);
)sql";

// A row is `ready` until it is delivered, which deletes it. One that fails is `retrying` or `set_aside`, and
// the later rows of its key become `held` when a relay comes to them, so that no search passes over them
// twice. Every change of state is made under the topic's lock.
inline constexpr std::string_view outbox_tables = R"sql(
-- Domains, as a session compiles their checks once, and a table's for each statement. The conversion refuses
-- what a relay could not read from a database in another encoding.
create domain holdfast.label as text collate "C"
    constraint is_at_most_255_bytes check (octet_length(convert_to(value, 'UTF8')) <= 255);
create domain holdfast.topic as text collate "C"
    constraint is_1_to_255_bytes check (octet_length(convert_to(value, 'UTF8')) between 1 and 255);
create domain holdfast.json_text as text
    constraint is_json_of_at_most_16_mib
    check (octet_length(convert_to(value, 'UTF8')) <= 16777216 and value::json is not null);

create table holdfast.outbox (
    id bigint generated always as identity primary key,
    topic holdfast.topic not null,
    key holdfast.label,
    name holdfast.label,
    payload holdfast.json_text not null,
    tenant holdfast.label,
    correlation_id holdfast.label,
    traceparent holdfast.label,
    -- Version 7: ids that rise with time keep their receivers' indexes quick.
    event_id uuid not null default encode(set_bit(set_bit(overlay(uuid_send(gen_random_uuid())
        placing substr(int8send((date_part('epoch', clock_timestamp()) * 1000)::bigint), 3) from 1),
        52, 1), 53, 1), 'hex')::uuid,
    created_at timestamptz not null default clock_timestamp(),
    state text not null default 'ready',
    has_waited boolean not null default false,
    attempts integer not null default 0,
    retry_at timestamptz,
    error text
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000,
        autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);
create index outbox_ready on holdfast.outbox (topic, id) where state = 'ready';
create index outbox_waiting on holdfast.outbox (topic, key, id) where state <> 'ready';
create index outbox_retrying on holdfast.outbox (topic, retry_at) where state = 'retrying';
create index outbox_set_aside on holdfast.outbox (id) where state = 'set_aside';

-- The batches that relays are delivering. Losing them in a crash only repeats deliveries.
create unlogged table holdfast.outbox_claims (
    id bigint primary key,
    relay bigint not null,
    topic text collate "C" not null,
    ids bigint[] not null,
    keys text[] collate "C" not null,
    expires_at timestamptz not null
) with (vacuum_truncate = false);
alter table holdfast.outbox_claims alter ids set storage external, alter keys set storage external;
create index outbox_claims_topic on holdfast.outbox_claims (topic);

create function holdfast.lock_topic(topic text) returns void language sql
    return pg_advisory_xact_lock(hashtextextended(topic, 7210001));

-- Transactions that notify commit one at a time. So they do only while a relay sleeps, which it shows by
-- sharing this lock.
create function holdfast.sleepers_lock() returns bigint language sql immutable return 7210003721000372100;
create function holdfast.announce_events() returns trigger language plpgsql as $$
begin
    if (case when pg_try_advisory_lock(holdfast.sleepers_lock())
             then not pg_advisory_unlock(holdfast.sleepers_lock()) else true end) then
        notify holdfast_outbox;
    end if;
    return null;
end $$;
create trigger announce after insert on holdfast.outbox
    for each statement execute function holdfast.announce_events();

-- Each row that has waited lets two more of its key go when it leaves, whoever deletes it. A long line thus
-- drains ever faster, in steps no larger than the batches. One search serves all of a key's rows, since each
-- further one would pass over those that the same transaction has let go.
create function holdfast.release_held() returns trigger language plpgsql
set enable_seqscan = off set enable_sort = off set jit = off as $$
declare line record;
begin
    for line in select topic, key, count(*) as size from gone where has_waited and key <> '' group by 1, 2 loop
        perform holdfast.lock_topic(line.topic);
        update holdfast.outbox set state = 'ready'
        where state = 'held' and id = any (array(
            select id from holdfast.outbox
            where topic = line.topic and key = line.key and state <> 'ready' order by id limit 2 * line.size));
    end loop;
    return null;
end $$;
create trigger release after delete on holdfast.outbox referencing old table as gone
    for each statement execute function holdfast.release_held();
)sql";

}  // namespace holdfast::postgres
