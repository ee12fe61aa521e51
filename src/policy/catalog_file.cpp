// The keys of a catalog file.

#include "policy/catalog_file.hpp"

#include "core/range.hpp"
#include "core/try.hpp"
#include "policy/reporter.hpp"
#include "policy/yaml_reader.hpp"

namespace holdfast::policy {
namespace {

/// Turns a policy on. A tenant's section changes the keys that it gives and keeps the dependency's others.
template <class Options, class Reader>
Setting::Read section(std::optional<Options>& options, Reader reader) {
    return [&options, reader](const Setting& setting) {
        return reader(setting, options ? *options : options.emplace(Options{}));
    };
}

Result<> read_retry(const Setting& setting, RetryOptions& to) {
    const auto shape = [&](const Setting& value) {
        const std::vector<std::string_view> names{"fixed", "exponential", "exponential-jitter"};
        return value.choice(names).map([&](std::size_t index) {
            to.backoff.kind = index == 0 ? Backoff::Kind::fixed : Backoff::Kind::exponential;
            to.backoff.jitter = index == 2 ? RetryOptions{}.backoff.jitter : 0;
        });
    };
    return setting.read({{"maxAttempts", into(to, to.max_attempts)},
                         {"backoff", shape},
                         {"delay", into(to, to.backoff.delay)},
                         {"maxDelay", into(to, to.backoff.cap)},
                         {"jitter", into(to, to.backoff.jitter)},
                         {"maxRetryAfter", into(to, to.max_retry_after)},
                         {"reason", unread}});
}

Result<> read_budget(const Setting& setting, RetryBudgetOptions& to) {
    return setting.read({{"ratio", into(to, to.ratio)}, {"reserve", into(to, to.reserve)}});
}

Result<> read_hedge(const Setting& setting, HedgeOptions& to) {
    return setting.read({{"delay", into(to, to.delay)}, {"maxHedges", into(to, to.max_hedges)}});
}

Result<> read_breaker(const Setting& setting, BreakerOptions& to) {
    return setting.read({{"windowType", one_of(to.window, {"count", "time"})},
                         {"windowSize", into(to, to.window_size)},
                         {"minimumCalls", into(to, to.minimum_calls)},
                         {"failureRateThreshold", into(to, to.failure_percent)},
                         {"slowCallRateThreshold", into(to, to.slow_percent)},
                         {"slowCallDuration", into(to, to.slow_call)},
                         {"waitOpen", into(to, to.open_wait)},
                         {"maxWaitOpen", into(to, to.max_open_wait)},
                         {"halfOpenCalls", into(to, to.probes)},
                         {"probeTimeout", into(to, to.probe_timeout)}});
}

Result<> read_bulkhead(const Setting& setting, BulkheadOptions& to) {
    return setting.read({{"maxConcurrentCalls", into(to, to.max_calls)},
                         {"maxWait", into(to, to.max_wait)},
                         {"maxWaiting", into(to, to.max_waiting)}});
}

Result<> read_pool(const Setting& setting, PoolOptions& to) {
    return setting.read({{"threads", into(to, to.threads)}, {"maxQueued", into(to, to.max_queued)}});
}

Result<> read_shared_limit(const Setting& setting, SharedLimitOptions& to) {
    return setting.read({{"timeout", into(to, to.timeout)},
                         {"whenDown", one_of(to.when_down, {"allow", "refuse", "local-share"})},
                         {"localShare", into(to, to.local_share)},
                         {"recheckAfter", into(to, to.recheck_after)}});
}

Result<> read_rate_limit(const Setting& setting, RateLimitOptions& to) {
    return setting.read({{"limit", into(to, to.limit)},
                         {"period", into(to, to.period)},
                         {"burst", into(to, to.burst)},
                         {"maxWait", into(to, to.max_wait)},
                         {"key", one_of(to.key, {"none", "tenant", "actor", "operation"})},
                         {"maxKeys", into(to, to.max_keys)},
                         {"shared", section(to.shared, read_shared_limit)}});
}

Result<> read_adaptive(const Setting& setting, AdaptiveOptions& to) {
    // A bound that is given pulls the initial limit along, so that it can stand alone.
    const auto bound = [&range = to.range](std::uint32_t& target) {
        return [&](const Setting& value) {
            return value.read(target).map(
                [&] { range.initial = std::min(std::max(range.initial, range.min), range.max); });
        };
    };
    HOLDFAST_TRY(setting.read({{"algorithm", one_of(to.algorithm, {"aimd", "gradient"})},
                               {"max", bound(to.range.max)},
                               {"min", bound(to.range.min)},
                               {"initial", into(to.range, to.range.initial)},
                               {"decrease", into(to.aimd, to.aimd.decrease)},
                               {"increase", into(to.aimd, to.aimd.increase)},
                               {"window", into(to.aimd, to.aimd.window)},
                               {"hold", into(to.aimd, to.aimd.hold)},
                               {"slowCallDuration", into(to.aimd, to.aimd.slow_call)},
                               {"tolerance", into(to.gradient, to.gradient.tolerance)},
                               {"remeasureEvery", into(to.gradient, to.gradient.remeasure_every)}}));
    return setting.placed(to.validate());
}

Result<> read_fallback(const Setting& setting, FallbackOptions& to) {
    return into(to, to.name)(setting);
}

/// The keys that a dependency and a tenant share, then the dependency's own.
template <class... Keys>
Result<> read_pipeline(const Setting& setting, PipelineEntry& entry, Keys... own_keys) {
    PipelineOptions& to = entry.options;
    entry.place = setting.place();
    const auto gauge = [&](const Setting& value) -> Result<> {
        HOLDFAST_TRY(value.read(entry.gauge));
        return value.placed(validate_range("the length of the gauge's name", entry.gauge.size(), 0, 200));
    };
    const auto read_shedding = [&](const Setting& value, ShedOptions& shed) {
        return value.read({{"thresholds", into(shed, shed.thresholds)},
                           {"gauge", gauge},
                           {"retryAfter", into(shed, shed.retry_after)}});
    };
    HOLDFAST_TRY(setting.read({{"timeout", into(to, to.timeout)},
                               {"deadline", into(to, to.deadline)},
                               {"reserve", into(to, to.reserve)},
                               {"retry", section(to.retry, read_retry)},
                               {"hedge", section(to.hedge, read_hedge)},
                               {"circuitBreaker", section(to.breaker, read_breaker)},
                               {"rateLimit", section(to.rate_limit, read_rate_limit)},
                               {"bulkhead", section(to.bulkhead, read_bulkhead)},
                               {"adaptiveLimit", section(to.adaptive, read_adaptive)},
                               {"shedding", section(to.shedding, read_shedding)},
                               {"fallback", section(to.fallback, read_fallback)},
                               std::move(own_keys)...}));
    return setting.placed(to.validate());
}

Result<> read_dependency(const Setting& setting, DependencyEntry& to) {
    const auto tenants = [&](const Setting& value) -> Result<> {
        for (const Setting& tenant : HOLDFAST_TRY(value.entries())) {
            HOLDFAST_TRY(read_pipeline(tenant, to.tenants.emplace(tenant.key(), to.common).first->second));
        }
        return {};
    };
    const auto budget = [&](const Setting& value) { return read_budget(value, to.common.options.budget); };
    const auto max_tenants = [&](const Setting& value) -> Result<> {
        HOLDFAST_TRY(value.read(to.max_tenants));
        return value.placed(validate_range("the number of tenants", to.max_tenants, 1, max_count));
    };
    return read_pipeline(
        setting, to.common, Setting::Key{"retryBudget", budget},
        Setting::Key{"pool", section(to.pool, read_pool)}, Setting::Key{"perTenant", into(to.per_tenant)},
        Setting::Key{"maxTenants", max_tenants}, Setting::Key{"tenantIdleAfter", into(to.idle_after)},
        Setting::Key{"tenants", tenants});
}

}  // namespace

Result<DependencyEntries> read_catalog(std::string_view yaml, std::string_view file_name) {
    DependencyEntries found;
    const auto dependencies = [&](const Setting& setting) -> Result<> {
        for (const Setting& dependency : HOLDFAST_TRY(setting.entries())) {
            HOLDFAST_TRY(read_dependency(dependency, found[dependency.key()]));
        }
        return {};
    };
    const Setting root = HOLDFAST_TRY(Setting::parse(yaml, file_name));
    const auto resilience = [&](const Setting& setting) {
        return setting.read({{"dependencies", dependencies}});
    };
    // The same file may hold the limits of jobs' tenants, and nothing else.
    bool has_tenants = false;
    const auto for_jobs = [&](const Setting& /*setting*/) {
        has_tenants = true;
        return Result<>();
    };
    HOLDFAST_TRY(root.read({{"resilience", resilience}, {"tiers", for_jobs}, {"tenants", for_jobs}}));
    if (found.empty() && !has_tenants) {
        return fail(root.error("nothing is listed under 'resilience:', 'dependencies:'"));
    }
    return found;
}

}  // namespace holdfast::policy
