#include "postgres/effects/table.hpp"

#include <algorithm>
#include <array>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/core.h>

#include <holdfast/core/log.hpp>

#include "core/range.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::postgres {
namespace effects {
namespace {

constexpr std::array<std::string_view, 6> state_names{"waiting",   "sending",  "pending-confirmation",
                                                      "confirmed", "rejected", "incident"};

/// Rounded down, so that what is due now is never stored as due later.
std::string milliseconds_of(std::string_view time) {
    return fmt::format("floor(extract(epoch from {}) * 1000)::bigint", time);
}

std::string select_effects(std::string_view rest) {
    return fmt::format(
        "select id, dependency, tenant, key, request, state, outcome, attempt, unanswered, job_queue, job_id,"
        " calls, lost_calls, checks, deduplicates, resent, resume_job, {}, {}, {}, {}, {}"
        " from holdfast.effects {}",
        milliseconds_of("created_at"), milliseconds_of("sent_at"), milliseconds_of("opened_at"),
        milliseconds_of("due_at"), milliseconds_of("clock_timestamp()"), rest);
}

EffectRow read_effect(const Row& from) {
    const auto count = [&](int column) { return static_cast<std::uint32_t>(from.integer(column)); };
    const auto time = [&](int column) { return WallTime{Duration{from.integer(column)}}; };
    EffectRow row;
    row.id = from.integer(0);
    row.dependency = from.text(1);
    row.intent = {.tenant = from.text(2), .key = from.text(3), .request = from.text(4)};
    row.state = parse_effect_state(from.text(5)).value();
    row.outcome = from.bytes(6);
    row.attempt = count(7);
    row.unanswered = count(8);
    if (!from.is_null(9)) {
        row.job = JobRef{.queue = from.text(9), .id = from.text(10)};
    }
    row.calls = count(11);
    row.lost_calls = count(12);
    row.checks = count(13);
    row.deduplicates = from.boolean(14);
    row.resent = from.boolean(15);
    row.resume_job = from.boolean(16);
    row.created_at = time(17);
    if (!from.is_null(18)) {
        row.sent_at = time(18);
    }
    row.opened_at = time(19);
    row.due_at = time(20);
    row.now = time(21);
    return row;
}

Result<EffectRow> only_effect(const Rows& rows, std::int64_t id) {
    if (rows.empty()) {
        return fail(Error::not_found(fmt::format("there is no effect {}", id)));
    }
    return read_effect(rows[0]);
}

Result<> write_effect(Transaction& transaction, const EffectRow& row, const EffectChange& change) {
    const auto since_epoch = [](std::optional<WallTime> time) {
        return time ? Value(time->time_since_epoch().count()) : Value(std::nullopt);
    };
    return transaction.defer(
        "with noted as (insert into holdfast.effect_history (effect_id, state, actor, event, external_key,"
        " detail) values ($1, $2, $3, $4, $5, $6))"
        " update holdfast.effects set state = $2, outcome = $7, attempt = $8, unanswered = $9, calls = $10,"
        " lost_calls = $11, checks = $12, deduplicates = $13, resent = $14, resume_job = $15,"
        " sent_at = to_timestamp($16::bigint / 1000.0), opened_at = to_timestamp($17::bigint / 1000.0),"
        " due_at = to_timestamp($18::bigint / 1000.0), changed_at = now() where id = $1",
        {row.id, to_string(row.state), change.actor, change.event, change.external_key, change.detail,
         Bytes{row.outcome}, row.attempt, row.unanswered, row.calls, row.lost_calls, row.checks,
         row.deduplicates, row.resent, row.resume_job, since_epoch(row.sent_at), since_epoch(row.opened_at),
         since_epoch(row.due_at)});
}

void log_change(const Changed& changed) {
    const EffectRow& row = changed.row;
    const LogLevel level = row.state == EffectState::incident ? LogLevel::warning : LogLevel::info;
    if (changed.moved && log_enabled(level)) {
        log(level, row.state == EffectState::incident ? "an effect is an incident" : "an effect has changed",
            {{"dependency", row.dependency},
             {"effect", std::to_string(row.id)},
             {"key", changed.change->external_key},
             {"actor", changed.change->actor},
             {"event", changed.change->event},
             {"state", to_string(row.state)},
             {"reason", row.state == EffectState::confirmed ? "" : printable(row.outcome)}});
    }
}

Result<Changed> change_locked(const Pool& pool, const std::function<Result<EffectRow>(Transaction&)>& lock,
                              std::string_view actor, const Rule& rule) {
    Changed done = HOLDFAST_TRY(pool.transact([&](Transaction& transaction) -> Result<Changed> {
        Changed changed{.row = HOLDFAST_TRY(lock(transaction))};
        EffectRow& row = changed.row;
        const std::pair before(row.state, row.attempt);
        std::string key = row.external_key();
        if (const Ruling note = HOLDFAST_TRY(rule(row))) {
            changed.moved = before != std::pair(row.state, row.attempt);
            changed.change = {.at = row.now,
                              .actor = std::string(actor),
                              .event = note->event,
                              .state = row.state,
                              .external_key = std::move(key),
                              .detail = printable(note->detail, max_effect_note)};
            HOLDFAST_TRY(write_effect(transaction, row, *changed.change));
        }
        return changed;
    }));
    log_change(done);
    return done;
}

}  // namespace

Result<Changed> change_effect(const Pool& pool, std::int64_t id, std::string_view actor, const Rule& rule) {
    static const std::string sql = select_effects("where id = $1 for update");
    const auto lock = [&](Transaction& transaction) -> Result<EffectRow> {
        return only_effect(HOLDFAST_TRY(transaction.query(sql, {id})), id);
    };
    return change_locked(pool, lock, actor, rule);
}

Result<Changed> change_intent(const Pool& pool, const std::string& dependency, const Intent& intent,
                              const std::optional<JobRef>& job, const Rule& rule) {
    static const std::string sql =
        select_effects("where dependency = $1 and tenant = $2 and key = $3 for update");
    const auto lock = [&](Transaction& transaction) -> Result<EffectRow> {
        HOLDFAST_TRY(transaction.defer(
            "insert into holdfast.effects as known (dependency, tenant, key, request, job_queue, job_id)"
            " values ($1, $2, $3, $4, $5, $6) on conflict (dependency, tenant, key)"
            " do update set job_queue = $5, job_id = $6"
            " where $6 is not null and (known.job_queue, known.job_id) is distinct from ($5, $6)",
            {dependency, intent.tenant, intent.key, intent.request, job ? job->queue.c_str() : nullptr,
             job ? job->id.c_str() : nullptr}));
        // A second statement sees the row of a rival that the first has waited for.
        EffectRow row =
            read_effect(HOLDFAST_TRY(transaction.query(sql, {dependency, intent.tenant, intent.key}))[0]);
        if (row.intent.request != intent.request) {
            return fail(Error::conflict(
                fmt::format("the key '{}' was recorded with another request", printable(intent.key))));
        }
        return row;
    };
    return change_locked(pool, lock, "caller", rule);
}

Result<> validate_dependency(std::string_view name) {
    constexpr auto allowed = boost::urls::unreserved_chars - '.' - '~';
    if (name.empty() || name.size() > max_effect_name || !std::ranges::all_of(name, allowed)) {
        return fail(Error::invalid_input(fmt::format(
            "a dependency's name is 1 to 255 letters, digits, '-' and '_', unlike '{}'", printable(name))));
    }
    return {};
}

}  // namespace effects

std::string_view to_string(EffectState state) {
    return effects::state_names.at(static_cast<std::size_t>(state));
}

Result<EffectState> parse_effect_state(std::string_view text) {
    const auto* name = std::ranges::find(effects::state_names, text);
    if (name == effects::state_names.end()) {
        return fail(Error::invalid_input(
            fmt::format("'{}' is not waiting, sending, pending-confirmation, confirmed, rejected or incident",
                        printable(text))));
    }
    return static_cast<EffectState>(name - effects::state_names.begin());
}

std::string Effect::external_key() const {
    return fmt::format("{}:{}:{}", boost::urls::encode(intent.tenant, boost::urls::unreserved_chars),
                       boost::urls::encode(intent.key, boost::urls::unreserved_chars), attempt);
}

Result<std::vector<Effect>> list_effects(const Pool& pool, const EffectQuery& query) {
    HOLDFAST_TRY(validate_range("the number of effects to list", query.limit, 1, 1000));
    // With the state spelled out, the planner can use the index of open effects.
    const std::string sql = effects::select_effects(
        fmt::format("where state = '{}' and ($1::text is null or dependency = $1)"
                    " and ($2::text is null or tenant = $2) and id > $3 order by id limit $4",
                    to_string(query.state)));
    const Rows rows =
        HOLDFAST_TRY(pool.query(sql, {query.dependency, query.tenant, query.after, query.limit}));
    std::vector<Effect> found;
    for (const Row& row : rows) {
        const Effect& effect = effects::read_effect(row);
        found.push_back(effect);
    }
    return found;
}

Result<Effect> find_effect(const Pool& pool, std::int64_t id) {
    return effects::only_effect(HOLDFAST_TRY(pool.query(effects::select_effects("where id = $1"), {id})), id);
}

Result<std::vector<EffectChange>> effect_history(const Pool& pool, std::int64_t id) {
    const Rows rows =
        HOLDFAST_TRY(pool.query(fmt::format("select {}, actor, event, state, external_key, detail"
                                            " from holdfast.effect_history where effect_id = $1 order by id",
                                            effects::milliseconds_of("at")),
                                {id}));
    std::vector<EffectChange> changes;
    for (const Row& row : rows) {
        changes.push_back({.at = WallTime{Duration{row.integer(0)}},
                           .actor = row.text(1),
                           .event = row.text(2),
                           .state = HOLDFAST_TRY(parse_effect_state(row.text(3))),
                           .external_key = row.text(4),
                           .detail = row.text(5)});
    }
    return changes;
}

}  // namespace holdfast::postgres
