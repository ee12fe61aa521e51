#include "core/text.hpp"
#include "core/try.hpp"
#include "postgres/effects/table.hpp"
#include "postgres/errors.hpp"

namespace holdfast::postgres {

Result<Effect> repair_effect(const Pool& pool, std::int64_t id, const Repair& repair) {
    using namespace effects;
    if (trim(repair.actor).empty() || trim(repair.reason).empty()) {
        return fail(Error::invalid_input("a repair must say who makes it, and why"));
    }
    if (repair.action != Repair::Action::confirm && !repair.result.empty()) {
        return fail(Error::invalid_input("only confirm takes a result"));
    }
    HOLDFAST_TRY(validate_text("a repair's actor", repair.actor, max_effect_name));
    HOLDFAST_TRY(validate_text("a repair's reason", repair.reason, max_effect_note));
    HOLDFAST_TRY(validate_text("a repair's result", repair.result, max_effect_body));
    const auto rule = [&](EffectRow& row) -> Result<Ruling> {
        return HOLDFAST_TRY(apply_repair(row, repair));
    };
    return HOLDFAST_TRY(change_effect(pool, id, repair.actor, rule)).row;
}

}  // namespace holdfast::postgres
