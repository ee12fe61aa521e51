#include <algorithm>
#include <limits>

#include <holdfast/policy/shedder.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "policy/reporter.hpp"

namespace holdfast::policy {

Result<> ShedOptions::validate() const {
    HOLDFAST_TRY(validate_range("the number of priority classes", thresholds.size(), 1, 64));
    double above = std::numeric_limits<double>::infinity();
    for (const double threshold : thresholds) {
        HOLDFAST_TRY(
            validate_range("each threshold, as none may exceed the one before it,", threshold, 0, above));
        above = threshold;
    }
    return validate_duration("the time to wait", retry_after);
}

struct LoadShedder::State {
    State(Reporter its_reporter, ShedOptions its_options)
        : reporter(std::move(its_reporter)), options(std::move(its_options)) {
        for (std::size_t priority = 0; priority < options.thresholds.size(); ++priority) {
            refusals.push_back(&reporter.counter("holdfast_shed_total", "Calls refused to shed load.",
                                                 {{"priority", std::to_string(priority)}}));
        }
    }

    const Reporter reporter;
    const ShedOptions options;
    std::vector<Counter*> refusals;
    std::atomic<std::uint32_t> in_flight = 0;
};

Result<LoadShedder> LoadShedder::create(std::string_view dependency, ShedOptions options,
                                        const Environment& environment) {
    HOLDFAST_TRY(options.validate());
    return LoadShedder(std::make_shared<State>(Reporter(dependency, environment), std::move(options)));
}

Result<LoadShedder::Permit> LoadShedder::acquire(std::optional<std::uint32_t> priority) const {
    State& state = *state_;
    const ShedOptions& options = state.options;
    const std::size_t rank =
        std::min<std::size_t>(priority.value_or(max_count), options.thresholds.size() - 1);
    // A refused call is never counted in flight, so a flood of them cannot crowd out a better class.
    for (std::uint32_t calls = state.in_flight;
         (options.backlog ? options.backlog() : calls) < options.thresholds[rank];) {
        if (state.in_flight.compare_exchange_weak(calls, calls + 1)) {
            return Permit(&state);
        }
    }
    return fail(state.reporter.refuse(*state.refusals[rank], ErrorCode::overloaded,
                                      "calls of this priority are being shed", options.retry_after));
}

void LoadShedder::release(State& state) {
    --state.in_flight;
}

}  // namespace holdfast::policy
