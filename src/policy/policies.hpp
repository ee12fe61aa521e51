#pragma once

#include <holdfast/policy/pipeline.hpp>

#include "policy/reporter.hpp"
#include "policy/steering.hpp"

namespace holdfast::policy {

/// What a pipeline is made of.
struct Policies {
    Policies(Reporter its_reporter, PipelineOptions its_options, RetryBudget its_budget)
        : reporter(std::move(its_reporter)), options(std::move(its_options)), budget(std::move(its_budget)) {}

    [[nodiscard]] static const std::shared_ptr<const Policies>& of(const Pipeline& pipeline) {
        return pipeline.policies_;
    }

    /// The count of calls that ended in `result`.
    [[nodiscard]] Counter& calls(std::string_view result) const {
        return reporter.counter("holdfast_calls_total", "Calls through a pipeline, by how they ended.",
                                {{"result", std::string(result)}});
    }

    const Reporter reporter;
    const PipelineOptions options;
    const RetryBudget budget;
    const std::shared_ptr<EmergencyLimit> emergency = EmergencyLimit::of(reporter.dependency());
    std::optional<Fallback> fallback;
    std::optional<LoadShedder> shedder;
    std::optional<CircuitBreaker> breaker;
    std::optional<RateLimiter> limiter;
    std::optional<Bulkhead> bulkhead;
    std::optional<AdaptiveLimit> adaptive;

    Counter& successes = calls("success");
    Counter& late_successes = calls("success_after_retry");
    /// By ErrorKind.
    std::vector<Counter*> errors;
    Counter& retries = reporter.counter("holdfast_retries_total", "Attempts after a failure.");
    Counter& exhausted = reporter.counter("holdfast_retry_exhausted_total", "Calls whose retries ran out.");
    Counter& over_budget = reporter.counter("holdfast_retry_budget_refusals_total",
                                            "Retries and hedges that the budget refused.");
    Counter& hedges = reporter.counter("holdfast_hedges_total", "Attempts started beside a slow one.");
    Counter& timeouts = reporter.counter("holdfast_timeouts_total", "Attempts that ran out of time.");
    Histogram& durations = reporter.histogram("holdfast_attempt_duration_seconds", "How long attempts took.");
};

}  // namespace holdfast::policy
