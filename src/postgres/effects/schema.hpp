#pragma once

#include <string_view>

namespace holdfast::postgres {

/// The tables of outside effects, as one step of the migrations.
inline constexpr std::string_view effect_tables = R"sql(
CREATE TABLE holdfast.effects (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dependency text NOT NULL,
    tenant text NOT NULL,
    key text NOT NULL,
    request text NOT NULL,
    state text NOT NULL DEFAULT 'waiting' CHECK (state IN
        ('waiting', 'sending', 'pending-confirmation', 'confirmed', 'rejected', 'incident')),
    outcome bytea NOT NULL DEFAULT '',
    attempt integer NOT NULL DEFAULT 1,
    calls integer NOT NULL DEFAULT 0,
    unanswered integer NOT NULL DEFAULT 0,
    lost_calls integer NOT NULL DEFAULT 0,
    checks integer NOT NULL DEFAULT 0,
    deduplicates boolean NOT NULL DEFAULT false,
    resent boolean NOT NULL DEFAULT false,
    job_queue text,
    job_id text,
    resume_job boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    opened_at timestamptz NOT NULL DEFAULT now(),
    changed_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz NOT NULL DEFAULT now(),
    sent_at timestamptz,
    UNIQUE (dependency, tenant, key)
);
CREATE INDEX effects_open ON holdfast.effects (dependency, id)
    WHERE state NOT IN ('confirmed', 'rejected') OR resume_job;
CREATE INDEX effects_ended ON holdfast.effects (dependency, changed_at)
    WHERE state IN ('confirmed', 'rejected');

CREATE TABLE holdfast.effect_history (
    effect_id bigint NOT NULL REFERENCES holdfast.effects ON DELETE CASCADE,
    id bigint GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    actor text NOT NULL,
    database_user text NOT NULL DEFAULT session_user,
    event text NOT NULL,
    state text NOT NULL,
    external_key text NOT NULL,
    detail text NOT NULL,
    PRIMARY KEY (effect_id, id)
);
)sql";

}  // namespace holdfast::postgres
