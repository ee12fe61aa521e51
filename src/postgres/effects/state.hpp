#pragma once

#include <array>
#include <atomic>

#include "core/thrown.hpp"
#include "postgres/effects/table.hpp"

namespace holdfast::postgres {

struct Effects::State {
    static constexpr std::array open_states{EffectState::waiting, EffectState::sending,
                                            EffectState::pending_confirmation, EffectState::incident};

    State(Pool its_pool, EffectOptions its_options);

    /// Adds one to a counter of this dependency.
    void count(std::string_view name, std::string_view help, Labels labels = {}) const;
    /// Counts the incident that `changed` raised, if any.
    [[nodiscard]] Result<effects::Changed> counted(Result<effects::Changed> changed) const;

    /// Calls `send` or `check`, which may throw.
    template <class Function>
    [[nodiscard]] auto call_out(const Function& function, const Effect& effect, policy::Call call) const
        -> decltype(function(effect, call)) {
        call.tenant = effect.intent.tenant;
        call.aggregate_id = effect.intent.key;
        try {
            return function(effect, call);
        } catch (...) {
            return fail(error_of_throw());
        }
    }

    const Pool pool;
    const EffectOptions options;
    /// For each of `open_states`, as of this process's last reconciliation.
    std::array<std::atomic<std::int64_t>, open_states.size()> open{};
    std::vector<Metrics::Watch> gauges;
};

namespace effects {

[[nodiscard]] Result<> refuse_open_transaction();

}  // namespace effects
}  // namespace holdfast::postgres
