#include <holdfast/core/log.hpp>
#include <holdfast/policy/fallback.hpp>
#include <holdfast/policy/retry.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "policy/reporter.hpp"

namespace holdfast::policy {

Result<> FallbackOptions::validate() const {
    return validate_range("the length of the fallback's name", name.size(), 1, 200);
}

struct Fallback::State {
    const Reporter reporter;
    const FallbackOptions options;
    Counter& uses =
        reporter.counter("holdfast_fallbacks_total", "Degraded answers.", {{"fallback", options.name}});
};

Result<Fallback> Fallback::create(std::string_view dependency, FallbackOptions options,
                                  const Environment& environment) {
    HOLDFAST_TRY(options.validate());
    return Fallback(std::make_shared<State>(State{Reporter(dependency, environment), std::move(options)}));
}

bool Fallback::may_cover(const Call& call, const Error& error) {
    return error.kind == ErrorKind::refused || is_retryable(error, call.idempotent);
}

void Fallback::audit(const Call& call, const Error& cause) const {
    const std::string& dependency = state_->reporter.dependency();
    state_->uses.add();
    log(LogLevel::warning, "degraded answer",
        {{"dependency", dependency},
         {"operation", call.operation},
         {"fallback", state_->options.name},
         {"classification", to_string(cause.kind)},
         {"tenant", call.tenant},
         {"correlation_id", call.correlation_id},
         {"aggregate_id", call.aggregate_id},
         {"reason", cause.message}});
    if (state_->options.audit) {
        state_->options.audit({dependency, state_->options.name, call, cause});
    }
}

}  // namespace holdfast::policy
