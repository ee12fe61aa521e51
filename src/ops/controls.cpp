#include <algorithm>

#include <fmt/core.h>

#include <holdfast/core/log.hpp>
#include <holdfast/core/units.hpp>
#include <holdfast/ops/controls.hpp>
#include <holdfast/ops/processes.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/names.hpp"
#include "jobs/store.hpp"
#include "ops/control_note.hpp"

namespace holdfast::ops {
namespace {

constexpr std::size_t changes_kept = 200;

template <class Map>
void set_or_lift(Map& settings, const typename Map::key_type& key,
                 const std::optional<typename Map::mapped_type>& value) {
    if (value) {
        settings.insert_or_assign(key, *value);
    } else {
        settings.erase(key);
    }
}

}  // namespace

Result<policy::BreakerState> parse_forced_state(std::string_view text) {
    auto state = policy::parse_breaker_state(text);
    if (state && *state >= policy::BreakerState::forced_open) {
        return state;
    }
    return fail(Error::invalid_input(
        fmt::format("'{}' is not forced_open, disabled or metrics_only", printable(text))));
}

Result<> Controls::force_breaker(const policy::BreakerName& breaker,
                                 std::optional<policy::BreakerState> state) const {
    HOLDFAST_TRY(detail::validate_label("the dependency", breaker.dependency));
    HOLDFAST_TRY(breaker.tenant.empty() ? Result<>() : detail::validate_label("the tenant", breaker.tenant));
    const std::string whose = breaker.tenant.empty() ? "" : fmt::format(" for tenant '{}'", breaker.tenant);
    return change(fmt::format("breaker of '{}'{}: {}", breaker.dependency, whose,
                              state ? to_string(*state) : "released"),
                  [&](ControlState& all) { set_or_lift(all.policies.breakers, breaker, state); });
}

Result<> Controls::limit_rate(const std::string& dependency,
                              std::optional<policy::EmergencyRate> rate) const {
    HOLDFAST_TRY(detail::validate_label("the dependency", dependency));
    return change(
        fmt::format("rate limit of '{}': {}", dependency,
                    rate ? fmt::format("{}/{}", rate->max, format_duration(rate->window)) : "lifted"),
        [&](ControlState& all) { set_or_lift(all.policies.rates, dependency, rate); });
}

Result<> Controls::limit_concurrency(const WorkerGroup& workers, std::optional<std::size_t> most) const {
    const std::vector<ProcessRecord> processes = HOLDFAST_TRY(list_processes(client_));
    const auto is_gone = [&](const WorkerGroup& group) {
        return group.kind == WorkerGroup::Kind::process &&
               std::ranges::find(processes, group.name, &ProcessRecord::id) == processes.end();
    };
    const bool of_queue = workers.kind == WorkerGroup::Kind::queue;
    HOLDFAST_TRY(of_queue ? detail::validate_queue_name(workers.name) : Result<>());
    if (most && is_gone(workers)) {
        return fail(Error::not_found(fmt::format("no process '{}' is running", printable(workers.name))));
    }
    return change(fmt::format("concurrency of {} '{}': {}", of_queue ? "each worker of" : "process",
                              workers.name, most ? std::to_string(*most) : "restored"),
                  [&](ControlState& all) {
                      std::erase_if(all.concurrency, [&](const auto& entry) { return is_gone(entry.first); });
                      set_or_lift(all.concurrency, workers, most);
                  });
}

Result<> Controls::record(const std::string& text) const {
    return change(text, [](ControlState& /*state*/) {});
}

Result<ControlState> Controls::read() const {
    return client_.store().note(control_note).and_then(decode_controls);
}

Result<> Controls::change(const std::string& text, const std::function<void(ControlState&)>& edit) const {
    detail::Store& store = client_.store();
    const ControlChange entry{HOLDFAST_TRY(store.now()), printable(actor_), printable(text, 500)};
    for (int tries = 0; tries < 100; ++tries) {
        const std::optional<std::string> note = HOLDFAST_TRY(store.note(control_note));
        ControlState state = HOLDFAST_TRY(decode_controls(note));
        edit(state);
        HOLDFAST_TRY(state.policies.validate());
        if (state.policies.breakers.size() + state.policies.rates.size() + state.concurrency.size() >
            max_settings) {
            return fail(
                Error::invalid_input(fmt::format("{} controls are set already; lift some", max_settings)));
        }
        if (state.changes.size() >= changes_kept) {
            state.changes.erase(state.changes.begin());
        }
        state.changes.push_back(entry);
        if (HOLDFAST_TRY(store.swap_note(control_note, note, encode_controls(state)))) {
            return {};
        }
    }
    return fail(Error::transient("the live controls keep being changed by others"));
}

}  // namespace holdfast::ops
