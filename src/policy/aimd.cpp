#include <algorithm>

#include <holdfast/policy/aimd.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "policy/reporter.hpp"

namespace holdfast::policy {

Result<> LimitRange::validate() const {
    HOLDFAST_TRY(validate_range("the highest limit", max, 1, max_count));
    HOLDFAST_TRY(validate_range("the lowest limit", min, 1, max));
    return validate_range("the initial limit", initial, min, max);
}

Result<> AimdOptions::validate() const {
    HOLDFAST_TRY(validate_range("the decrease factor", decrease, 0.01, 0.99));
    HOLDFAST_TRY(validate_range("the increase", increase, 1, max_count));
    HOLDFAST_TRY(validate_duration("the window", window));
    HOLDFAST_TRY(validate_duration("the hold", hold));
    return validate_duration("the slow-call duration", slow_call);
}

AimdState aimd_step(const AimdOptions& options, const LimitRange& range, AimdState state,
                    const LimitSample& sample) {
    const bool slow = options.slow_call > Duration{} && sample.ended - sample.started > options.slow_call;
    if (sample.overloaded || slow) {
        state.window_began = sample.ended;
        if (sample.started > state.decreased_at) {
            state.limit = static_cast<std::uint32_t>(state.limit * options.decrease);
            state.decreased_at = sample.ended;
        }
    } else if (sample.started >= state.window_began && sample.ended >= state.window_began + options.window &&
               sample.ended >= state.decreased_at + options.hold && sample.in_use >= (state.limit + 1) / 2) {
        state.limit += options.increase;
        state.window_began = sample.ended;
    }
    state.limit = std::clamp(state.limit, range.min, range.max);
    return state;
}

}  // namespace holdfast::policy
