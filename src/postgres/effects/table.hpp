#pragma once

// Effects in the database. A row never changes without a line of history in the same transaction.

#include "postgres/effects/rules.hpp"

namespace holdfast::postgres::effects {

struct Changed {
    /// As it is now.
    EffectRow row;
    /// None if the rule did nothing.
    std::optional<EffectChange> change{};
    /// Its state or its external key is new.
    bool moved = false;
};

using Rule = std::function<Result<Ruling>(EffectRow&)>;

/// Locks the effect, applies `rule`, and commits what that did.
[[nodiscard]] Result<Changed> change_effect(const Pool& pool, std::int64_t id, std::string_view actor,
                                            const Rule& rule);
/// The same, but first records the intent unless its key is known.
[[nodiscard]] Result<Changed> change_intent(const Pool& pool, const std::string& dependency,
                                            const Intent& intent, const std::optional<JobRef>& job,
                                            const Rule& rule);

[[nodiscard]] Result<> validate_dependency(std::string_view name);

inline constexpr std::size_t max_effect_name = 255;
inline constexpr std::size_t max_effect_body = std::size_t{1} << 20;
inline constexpr std::size_t max_effect_note = 2000;

}  // namespace holdfast::postgres::effects
