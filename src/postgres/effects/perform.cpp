// The caller's side: record, call, record.

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/range.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "postgres/effects/state.hpp"
#include "postgres/errors.hpp"

namespace holdfast::postgres {
namespace effects {
namespace {

/// Trouble with our own database is no failure of the effect, and asking again is always safe. Waits of our
/// own making are `refused`: `throttled` would slow the whole tenant down.
Error wait_for_database(Error error) {
    if (error.kind != ErrorKind::permanent) {
        error.kind = ErrorKind::refused;
    }
    return error;
}

Result<std::string> standing_of(const EffectRow& row, const EffectOptions& options) {
    switch (row.state) {
        case EffectState::confirmed:
            return row.outcome;
        case EffectState::rejected:
            return fail(Error::rejected(row.outcome));
        case EffectState::incident:
            return fail(Error::permanent(fmt::format("incident {}: {}", row.id, row.outcome)));
        default:
            // A call that is under way usually ends long before it is due.
            const Duration due = row.state == EffectState::sending ? Duration{} : row.due_at - row.now;
            return fail(Error::refused(fmt::format("effect {} is {}", row.id, to_string(row.state)),
                                       std::max(due, Duration{}) + options.reconcile_every));
    }
}

std::string_view cause_of(const Result<std::string>& answer) {
    switch (answer ? ErrorCode::other : answer.error().code) {
        case ErrorCode::timed_out:
            return "timeout";
        case ErrorCode::circuit_open:
            return "circuit-open";
        case ErrorCode::overloaded:
            return "overloaded";
        case ErrorCode::rate_limited:
            return "rate-limited";
        default:
            return "other";
    }
}

struct Caller {
    std::stop_token stop{};
    std::optional<JobRef> job{};
    bool last_attempt = false;
};

Result<std::string> perform_as(const Effects::State& state, const Intent& intent, const Caller& caller) {
    const EffectOptions& options = state.options;
    HOLDFAST_TRY(refuse_open_transaction());
    if (intent.key.empty()) {
        return fail(Error::invalid_input("an effect needs a key"));
    }
    HOLDFAST_TRY(validate_text("an effect's key", intent.key, max_effect_name));
    HOLDFAST_TRY(validate_text("an effect's tenant", intent.tenant, max_effect_name));
    HOLDFAST_TRY(validate_text("an effect's request", intent.request, max_effect_body));

    const Changed began =
        HOLDFAST_TRY(change_intent(state.pool, options.dependency, intent, caller.job, [&](EffectRow& row) {
                         return begin_call(row, options);
                     }).map_error(wait_for_database));
    if (!began.change) {
        return standing_of(began.row, options);
    }

    Result<std::string> answer = state.call_out(options.send, began.row,
                                                {.operation = "send",
                                                 .idempotent = options.deduplicates,
                                                 .deadline = Deadline::after(options.timeout),
                                                 .stop = caller.stop});
    if (answer && answer->size() > max_effect_body) {
        answer = fail(Error::permanent("it took effect, but its result is over 1 MiB"));
    }
    state.count(
        "holdfast_effects_calls_total", "Calls that were to have an outside effect, by how they ended.",
        {{"result", std::string(to_string(end_of_call(answer)))}, {"cause", std::string(cause_of(answer))}});

    const Changed ended = HOLDFAST_TRY(
        state
            .counted(change_effect(state.pool, began.row.id, "caller",
                                   [&](EffectRow& row) {
                                       return end_call(row, began.row, answer, caller.last_attempt, options);
                                   }))
            .map_error(wait_for_database));
    const CallEnd end = end_of_call(answer);
    if (ended.row.state == EffectState::waiting && (end == CallEnd::refused || end == CallEnd::failed)) {
        return answer;
    }
    return standing_of(ended.row, options);
}

}  // namespace

Result<> refuse_open_transaction() {
    if (in_transaction()) {
        return fail(
            Error::invalid_input("another system must not be called within a transaction: publish an event, "
                                 "and let its job call"));
    }
    return {};
}

}  // namespace effects

Result<> EffectOptions::validate() const {
    HOLDFAST_TRY(effects::validate_dependency(dependency));
    if (!send || !check || metrics == nullptr) {
        return fail(Error::invalid_input("effects need `send`, `check` and `metrics`"));
    }
    for (const auto& [name, time] :
         {std::pair("timeout", timeout), std::pair("reconcile_every", reconcile_every),
          std::pair("max_wait", max_wait), std::pair("keep", keep.value_or(max_wait))}) {
        HOLDFAST_TRY(validate_timeout(name, time));
    }
    HOLDFAST_TRY(validate_range("max_checks", max_checks, 1, 1000));
    HOLDFAST_TRY(validate_range("max_lost_calls", max_lost_calls, 1, 1000));
    return check_backoff.validate();
}

Effects::State::State(Pool its_pool, EffectOptions its_options)
    : pool(std::move(its_pool)), options(std::move(its_options)) {
    for (std::size_t at = 0; at < open.size(); ++at) {
        gauges.push_back(options.metrics->gauge(
            "holdfast_effects_open", "Outside effects that have not ended, as of the last reconciliation.",
            {{"dependency", options.dependency}, {"state", std::string(to_string(open_states.at(at)))}},
            [this, at] { return static_cast<double>(open.at(at)); }));
    }
}

void Effects::State::count(std::string_view name, std::string_view help, Labels labels) const {
    labels.emplace("dependency", options.dependency);
    options.metrics->counter(name, help, std::move(labels)).add();
}

Result<effects::Changed> Effects::State::counted(Result<effects::Changed> changed) const {
    if (changed && changed->moved && changed->row.state == EffectState::incident) {
        count("holdfast_effects_incidents_total", "Outside effects that became incidents.");
    }
    return changed;
}

Result<Effects> Effects::create(Pool pool, EffectOptions options) {
    HOLDFAST_TRY(options.validate());
    return Effects(std::make_shared<State>(std::move(pool), std::move(options)));
}

Result<std::string> Effects::perform(const Intent& intent, const std::stop_token& stop) const {
    return effects::perform_as(*state_, intent, {.stop = stop});
}

Result<std::string> Effects::perform(const Intent& intent, const Job& job) const {
    // A shutdown lets the call finish, since cutting it short would leave it in doubt.
    return effects::perform_as(*state_, intent,
                               {.stop = job.abort_token(),
                                .job = JobRef{.queue = job.queue().name(), .id = job.id()},
                                .last_attempt = job.last_attempt()});
}

}  // namespace holdfast::postgres
