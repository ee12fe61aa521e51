#include <holdfast/policy/pipeline.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "policy/policies.hpp"

namespace holdfast::policy {
namespace {

template <class... Options>
Result<> validate_present(const std::optional<Options>&... options) {
    Result<> result;
    ((result = result && options ? options->validate() : result), ...);
    return result;
}

template <class Policy, class Options>
Result<> create_if_set(std::optional<Policy>& policy, std::string_view dependency,
                       const std::optional<Options>& options, const Environment& environment) {
    if (options) {
        policy = HOLDFAST_TRY(Policy::create(dependency, *options, environment));
    }
    return {};
}

template <class Policy>
const Policy* or_null(const std::optional<Policy>& policy) {
    return policy ? &*policy : nullptr;
}

}  // namespace

Result<> HedgeOptions::validate() const {
    HOLDFAST_TRY(validate_range("the hedge's delay", delay, Duration{1}, std::chrono::hours{24}));
    return validate_range("the number of hedges", max_hedges, 1, 10);
}

Result<> PipelineOptions::validate() const {
    HOLDFAST_TRY(validate_duration("the deadline", deadline));
    HOLDFAST_TRY(validate_duration("the reserve", reserve));
    HOLDFAST_TRY(validate_timeout("the timeout", timeout));
    HOLDFAST_TRY(budget.validate());
    return validate_present(fallback, shedding, retry, hedge, breaker, rate_limit, bulkhead, adaptive);
}

Result<Pipeline> Pipeline::create(std::string_view dependency, PipelineOptions options,
                                  const Environment& environment) {
    HOLDFAST_TRY(options.validate());
    RetryBudget budget = options.shared_budget.value_or(HOLDFAST_TRY(RetryBudget::create(options.budget)));
    auto made =
        std::make_shared<Policies>(Reporter(dependency, environment), std::move(options), std::move(budget));
    for (int kind = 0; kind <= static_cast<int>(ErrorKind::cancelled); ++kind) {
        made->errors.push_back(&made->calls(to_string(static_cast<ErrorKind>(kind))));
    }
    HOLDFAST_TRY(create_if_set(made->fallback, dependency, made->options.fallback, environment));
    HOLDFAST_TRY(create_if_set(made->shedder, dependency, made->options.shedding, environment));
    HOLDFAST_TRY(create_if_set(made->breaker, dependency, made->options.breaker, environment));
    HOLDFAST_TRY(create_if_set(made->limiter, dependency, made->options.rate_limit, environment));
    HOLDFAST_TRY(create_if_set(made->bulkhead, dependency, made->options.bulkhead, environment));
    HOLDFAST_TRY(create_if_set(made->adaptive, dependency, made->options.adaptive, environment));
    return Pipeline(std::move(made));
}

const PipelineOptions& Pipeline::options() const {
    return policies_->options;
}

const CircuitBreaker* Pipeline::breaker() const {
    return or_null(policies_->breaker);
}

const Bulkhead* Pipeline::bulkhead() const {
    return or_null(policies_->bulkhead);
}

const AdaptiveLimit* Pipeline::adaptive_limit() const {
    return or_null(policies_->adaptive);
}

const Fallback* Pipeline::fallback() const {
    return or_null(policies_->fallback);
}

}  // namespace holdfast::policy
