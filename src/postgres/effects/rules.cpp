#include "postgres/effects/rules.hpp"

#include <array>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/random.hpp"

namespace holdfast::postgres::effects {
namespace {

using enum EffectState;

void enter(EffectRow& row, EffectState state, std::string outcome) {
    row.resume_job = state != incident && row.job && (row.resume_job || row.state == incident);
    row.state = state;
    row.outcome = std::move(outcome);
}

Note enter_noting(EffectRow& row, EffectState state, std::string event, const std::string& outcome) {
    enter(row, state, outcome);
    return {std::move(event), outcome};
}

void schedule_check(EffectRow& row, const EffectOptions& options) {
    row.due_at = row.now + options.check_backoff.after(row.checks + 1, random_fraction());
}

Note doubt(EffectRow& row, std::string event, const std::string& reason) {
    ++row.lost_calls;
    row.checks = 0;
    return enter_noting(row, pending_confirmation, std::move(event), reason);
}

/// A definite answer about the key of `attempt`. It outranks all that was only presumed.
Note conclude(EffectRow& row, std::uint32_t attempt, EffectState end, std::string event,
              const std::string& outcome) {
    if (attempt != row.attempt) {
        return end == confirmed
                   ? enter_noting(row, incident, std::move(event), "a voided call took effect: " + outcome)
                   : Note{std::move(event), outcome};
    }
    row.unanswered = 0;
    if (row.state == end) {
        // After an operator's resend, two results may be two effects.
        return end == rejected || !row.resent
                   ? Note{std::move(event), outcome}
                   : enter_noting(row, incident, std::move(event), "a second call took effect: " + outcome);
    }
    if (row.state == confirmed || row.state == rejected) {
        return enter_noting(row, incident, std::move(event),
                            fmt::format("it was recorded as {}, but the other side says {}: {}",
                                        to_string(row.state), to_string(end), outcome));
    }
    return enter_noting(row, end, std::move(event), outcome);
}

/// The other side has made it safe to send again.
Note release(EffectRow& row, std::string event, const EffectOptions& options) {
    if (row.lost_calls >= options.max_lost_calls) {
        return enter_noting(row, incident, std::move(event),
                            fmt::format("{} calls had no answer, and none took effect", row.lost_calls));
    }
    return enter_noting(row, waiting, std::move(event), "the last call has had no effect");
}

Note give_up_checking(EffectRow& row, std::string event, std::string_view last) {
    return enter_noting(row, incident, std::move(event),
                        fmt::format("the outcome is still unknown after {} checks: {}", row.checks, last));
}

}  // namespace

CallEnd end_of_call(const Result<std::string>& answer) {
    if (answer) {
        return CallEnd::confirmed;
    }
    switch (answer.error().kind) {
        case ErrorKind::rejected:
            return CallEnd::rejected;
        case ErrorKind::refused:
        case ErrorKind::throttled:
            return CallEnd::refused;
        case ErrorKind::transient:
            return answer.error().code == ErrorCode::timed_out ? CallEnd::unknown : CallEnd::failed;
        case ErrorKind::permanent:
            // A conflict is how the other side says that an earlier call with this key is still running.
            return answer.error().code == ErrorCode::conflict ? CallEnd::unknown : CallEnd::broken;
        default:
            return CallEnd::unknown;
    }
}

std::string_view to_string(CallEnd end) {
    return std::array{"confirmed", "rejected", "refused", "failed", "unknown", "broken"}.at(
        static_cast<std::size_t>(end));
}

std::string_view to_string(Verdict::Kind kind) {
    return std::array{"done", "rejected", "in-progress", "not-found", "voided"}.at(
        static_cast<std::size_t>(kind));
}

Ruling begin_call(EffectRow& row, const EffectOptions& options) {
    if (row.state != waiting) {
        return std::nullopt;
    }
    row.deduplicates = options.deduplicates && (row.unanswered == 0 || row.deduplicates);
    ++row.calls;
    ++row.unanswered;
    row.sent_at = row.now;
    row.due_at = row.now + options.timeout;
    return enter_noting(row, sending, "call-began", "");
}

Ruling end_call(EffectRow& row, const EffectRow& began, const Result<std::string>& answer, bool last_attempt,
                const EffectOptions& options) {
    const CallEnd end = end_of_call(answer);
    std::string event = fmt::format("call-{}", to_string(end));
    const std::string& said = answer ? *answer : answer.error().message;
    if (end == CallEnd::confirmed || end == CallEnd::rejected) {
        return conclude(row, began.attempt, answer ? confirmed : rejected, std::move(event), said);
    }
    const bool latest = row.calls == began.calls && row.attempt == began.attempt;
    if (end == CallEnd::unknown || end == CallEnd::broken) {
        if (!latest || row.state != sending) {
            return Note{std::move(event), said};
        }
        if (end == CallEnd::broken) {
            return enter_noting(row, incident, std::move(event), said);
        }
        Note note = doubt(row, std::move(event), said);
        schedule_check(row, options);
        return note;
    }
    if (row.attempt == began.attempt && row.unanswered > 0) {
        --row.unanswered;
    }
    if (!latest || (row.state != sending && row.state != pending_confirmation)) {
        return Note{std::move(event), said};
    }
    return end == CallEnd::failed && last_attempt
               ? enter_noting(row, incident, std::move(event), "its job has no attempt left: " + said)
               : enter_noting(row, waiting, std::move(event), said);
}

Ruling expire(EffectRow& row, const EffectOptions& options) {
    if (row.state == sending && row.due_at <= row.now) {
        return doubt(row, "call-expired", "its caller recorded no answer");
    }
    if (row.state == waiting && row.opened_at + options.max_wait <= row.now) {
        return enter_noting(
            row, incident, "wait-expired",
            fmt::format("still waiting after {}: {}", format_duration(options.max_wait), row.outcome));
    }
    if (row.state == pending_confirmation && row.checks >= options.max_checks && row.due_at <= row.now) {
        return give_up_checking(row, "check-expired", "the last one was interrupted");
    }
    return std::nullopt;
}

Ruling begin_check(EffectRow& row, bool now, const EffectOptions& options) {
    if (row.state == pending_confirmation && row.due_at <= row.now) {
        // It is counted first, so that a check that kills its process cannot do so for ever.
        ++row.checks;
        row.due_at = row.now + options.timeout;
        return Note{"check-began"};
    }
    const bool in_doubt = row.state == pending_confirmation || (row.state == incident && row.unanswered > 0);
    return now && in_doubt ? Ruling(Note{"check-began", "on request"}) : std::nullopt;
}

Ruling end_check(EffectRow& row, const EffectRow& began, const Result<Verdict>& verdict,
                 const EffectOptions& options) {
    using Kind = Verdict::Kind;
    std::string event = fmt::format("check-{}", verdict ? to_string(verdict->kind) : "failed");
    const auto says = [&](Kind kind) { return verdict && verdict->kind == kind; };
    const std::string& said = verdict ? verdict->detail : verdict.error().message;
    if (says(Kind::done) || says(Kind::rejected)) {
        // It may repeat an answer that has come meanwhile, so it is no sign of a second effect.
        const EffectState end = says(Kind::done) ? confirmed : rejected;
        return row.state == end && row.attempt == began.attempt
                   ? Note{std::move(event), said}
                   : conclude(row, began.attempt, end, std::move(event), said);
    }
    if (row.calls != began.calls || row.attempt != began.attempt || row.state == confirmed ||
        row.state == rejected) {
        return Note{std::move(event), "the effect has moved on since it was asked about"};
    }
    if (says(Kind::voided)) {
        ++row.attempt;
        row.unanswered = 0;
        row.resent = false;
    }
    if (row.state != pending_confirmation) {
        return Note{std::move(event), said};
    }
    if (says(Kind::voided) || (says(Kind::not_found) && row.deduplicates && options.deduplicates)) {
        return release(row, std::move(event), options);
    }
    if (row.checks >= options.max_checks) {
        return give_up_checking(row, std::move(event), verdict ? to_string(verdict->kind) : said);
    }
    schedule_check(row, options);
    return Note{std::move(event), said};
}

Result<Note> apply_repair(EffectRow& row, const Repair& repair) {
    if (row.state != incident) {
        return fail(Error::conflict(
            fmt::format("effect {} is not an incident: it is {}", row.id, to_string(row.state))));
    }
    if (repair.action == Repair::Action::confirm) {
        enter(row, confirmed, repair.result);
        return Note{"repair-confirm", repair.reason};
    }
    if (repair.action == Repair::Action::reject) {
        return enter_noting(row, rejected, "repair-reject", repair.reason);
    }
    const bool unsafe = row.unanswered > 0 && !row.deduplicates;
    if (unsafe && repair.action == Repair::Action::retry) {
        return fail(Error::conflict(fmt::format(
            "a call of effect {} may have taken effect. Reconcile it; or make sure with the other "
            "side that {} has not and will not, and use resend",
            row.id, row.external_key())));
    }
    row.resent = row.resent || unsafe;
    row.lost_calls = 0;
    row.opened_at = row.now;
    return enter_noting(row, waiting,
                        repair.action == Repair::Action::retry ? "repair-retry" : "repair-resend",
                        repair.reason);
}

}  // namespace holdfast::postgres::effects
