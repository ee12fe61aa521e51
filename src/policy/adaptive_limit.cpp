#include <holdfast/policy/adaptive_limit.hpp>

#include "core/mutex.hpp"
#include "core/range.hpp"
#include "core/try.hpp"
#include "policy/gradient.hpp"
#include "policy/reporter.hpp"

namespace holdfast::policy {

Result<> GradientOptions::validate() const {
    // From 2 up, half the limit would still be an overload, and the baseline would creep.
    HOLDFAST_TRY(validate_range("the tolerance", tolerance, 1, 1.9));
    return validate_range("the number of windows between measurements", remeasure_every, 2, max_count);
}

Result<> AdaptiveOptions::validate() const {
    HOLDFAST_TRY(range.validate());
    HOLDFAST_TRY(aimd.validate());
    return gradient.validate();
}

struct AdaptiveLimit::State {
    State(Reporter its_reporter, const AdaptiveOptions& its_options)
        : reporter(std::move(its_reporter)), options(its_options) {}

    [[gnu::noinline]] void learn(SteadyTime started, bool overloaded, std::uint32_t in_use_then) {
        const LimitSample sample{.started = started.time_since_epoch(),
                                 .ended = reporter.now().time_since_epoch(),
                                 .overloaded = overloaded,
                                 .in_use = std::max(in_use_then, in_use.load())};
        const Lock lock(mutex);
        if (options.algorithm == AdaptiveOptions::Algorithm::aimd) {
            aimd = aimd_step(options.aimd, options.range, aimd, sample);
            limit = aimd.limit;
        } else {
            gradient.add(sample);
            limit = gradient.limit();
        }
    }

    const Reporter reporter;
    const AdaptiveOptions options;
    std::atomic<std::uint32_t> limit = options.range.initial;
    std::atomic<std::uint32_t> in_use = 0;
    Mutex mutex;
    AimdState aimd HOLDFAST_GUARDED_BY(mutex){.limit = options.range.initial};
    Gradient gradient HOLDFAST_GUARDED_BY(mutex){options.gradient, options.range};

    Counter& refusals =
        reporter.counter("holdfast_adaptive_rejections_total", "Calls refused by an adaptive limit.");
    const Metrics::Watch limit_gauge = reporter.gauge(
        "holdfast_adaptive_limit", "The calls allowed in flight.", [this] { return limit.load(); });
};

Result<AdaptiveLimit> AdaptiveLimit::create(std::string_view dependency, const AdaptiveOptions& options,
                                            const Environment& environment) {
    HOLDFAST_TRY(options.validate());
    return AdaptiveLimit(std::make_shared<State>(Reporter(dependency, environment), options));
}

Result<AdaptiveLimit::Permit> AdaptiveLimit::acquire() const {
    State& state = *state_;
    for (std::uint32_t used = state.in_use; used < state.limit;) {
        if (state.in_use.compare_exchange_weak(used, used + 1)) {
            return Permit(state, state.reporter.now(), used + 1);
        }
    }
    return fail(
        state.reporter.refuse(state.refusals, ErrorCode::overloaded, "the adaptive limit is reached"));
}

void AdaptiveLimit::release(State& state) {
    --state.in_use;
}

void AdaptiveLimit::Permit::record(Outcome outcome) {
    if (state_ && outcome != Outcome::ignored) {
        state_->learn(started_, outcome == Outcome::failure, in_use_);
    }
    state_.reset();
}

std::uint32_t AdaptiveLimit::limit() const {
    return state_->limit;
}

std::uint32_t AdaptiveLimit::in_use() const {
    return state_->in_use;
}

}  // namespace holdfast::policy
