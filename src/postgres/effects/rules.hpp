#pragma once

// The protocol of an outside effect, with no I/O. Each rule changes a row that its caller has locked.
//
// A timer never makes it safe to send again: it only decides when to ask. Safety rests on the other side,
// which either ignores a repeated key or has voided the old one.

#include <holdfast/postgres/effects.hpp>

namespace holdfast::postgres::effects {

struct EffectRow : Effect {
    /// Every call that has begun, so it also names the latest.
    std::uint32_t calls = 0;
    /// Since it was recorded or repaired.
    std::uint32_t lost_calls = 0;
    /// Of the latest call.
    std::uint32_t checks = 0;
    /// Whether all calls with the present key went to a side that deduplicates.
    bool deduplicates = false;
    /// An operator has had it sent again although a call may have taken effect.
    bool resent = false;
    /// It has left an incident, on which its job may have failed.
    bool resume_job = false;
    /// When it was recorded or repaired.
    WallTime opened_at{};
    /// When a silent call is in doubt, or the next check is due.
    WallTime due_at{};
    /// The database's time when the row was read.
    WallTime now{};
};

/// What a rule did, for the audit trail. A rule that returns none has changed nothing.
struct Note {
    std::string event;
    std::string detail{};
};
using Ruling = std::optional<Note>;

enum class CallEnd { confirmed, rejected, refused, failed, unknown, broken };

[[nodiscard]] CallEnd end_of_call(const Result<std::string>& answer);
[[nodiscard]] std::string_view to_string(CallEnd end);
[[nodiscard]] std::string_view to_string(Verdict::Kind kind);

/// Lets the caller send, if the effect is waiting.
[[nodiscard]] Ruling begin_call(EffectRow& row, const EffectOptions& options);
/// Takes in the answer to the call that `began` was left by, however late it is.
[[nodiscard]] Ruling end_call(EffectRow& row, const EffectRow& began, const Result<std::string>& answer,
                              bool last_attempt, const EffectOptions& options);

/// Gives up on a caller that has gone silent, or on a wait that has lasted too long.
[[nodiscard]] Ruling expire(EffectRow& row, const EffectOptions& options);
/// Lets a reconciler ask, if there is something to ask about.
[[nodiscard]] Ruling begin_check(EffectRow& row, bool now, const EffectOptions& options);
[[nodiscard]] Ruling end_check(EffectRow& row, const EffectRow& began, const Result<Verdict>& verdict,
                               const EffectOptions& options);

[[nodiscard]] Result<Note> apply_repair(EffectRow& row, const Repair& repair);

}  // namespace holdfast::postgres::effects
