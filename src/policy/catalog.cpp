#include <algorithm>

#include <holdfast/policy/catalog.hpp>

#include "core/file.hpp"
#include "core/mutex.hpp"
#include "core/range.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "policy/catalog_file.hpp"
#include "policy/policies.hpp"
#include "policy/yaml_reader.hpp"

namespace holdfast::policy {
namespace {

/// The pipelines that exist for one dependency, by tenant. The common one has the empty name.
struct Instances {
    struct Instance {
        Pipeline pipeline;
        SteadyTime used;
    };

    /// Tenants share these two: one protects the dependency, and the other bounds this process's threads.
    std::optional<RetryBudget> budget;
    std::optional<PoolBulkhead> pool;
    std::map<std::string, Instance, std::less<>> pipelines;
    SteadyTime next_sweep;

    void drop_idle(const DependencyEntry& entry, SteadyTime now) {
        if (now < next_sweep) {
            return;
        }
        next_sweep = now + std::chrono::seconds{1};
        std::erase_if(pipelines, [&](const auto& item) {
            const auto& [tenant, instance] = item;
            const CircuitBreaker* breaker = instance.pipeline.breaker();
            const bool overridden = breaker != nullptr && breaker->state() >= BreakerState::forced_open;
            return !tenant.empty() && !entry.tenants.contains(tenant) && !overridden &&
                   now - instance.used > entry.idle_after && Policies::of(instance.pipeline).use_count() == 1;
        });
    }
};

}  // namespace

struct Catalog::State {
    State(DependencyEntries its_entries, CatalogOptions its_options)
        : entries(std::move(its_entries)), options(std::move(its_options)) {
        for (const auto& [name, entry] : entries) {
            const auto common = find_contradictions(entry.common.options);
            for (const std::string& text : common) {
                contradictions.push_back(
                    fmt::format("{}: {}: {}", entry.common.place, printable(name), text));
            }
            for (const auto& [tenant, own] : entry.tenants) {
                for (const std::string& text : find_contradictions(own.options)) {
                    if (std::ranges::find(common, text) == common.end()) {
                        contradictions.push_back(fmt::format("{}: {}, tenant {}: {}", own.place,
                                                             printable(name), printable(tenant), text));
                    }
                }
            }
        }
    }

    /// Joins a file's entry with what only the program can supply.
    [[nodiscard]] Result<Pipeline> make(const std::string& dependency, const std::string& tenant,
                                        const PipelineEntry& entry, const Instances& held) const {
        PipelineOptions made = entry.options;
        made.shared_budget = held.budget;
        made.pool = held.pool;
        if (made.fallback) {
            made.fallback->audit = options.audit;
        }
        if (made.breaker) {
            made.breaker->tenant = tenant;
        }
        if (made.breaker && options.on_breaker_change) {
            made.breaker->on_change = std::bind_front(options.on_breaker_change, dependency, tenant);
        }
        if (made.rate_limit && made.rate_limit->shared) {
            made.rate_limit->shared->counter = options.counter;
            made.rate_limit->shared->scope = tenant;
        }
        if (!entry.gauge.empty()) {
            if (!options.gauges.contains(entry.gauge)) {
                return fail(Error::invalid_input(
                    fmt::format("this program has no gauge named '{}'", printable(entry.gauge))));
            }
            made.shedding->backlog = options.gauges.at(entry.gauge);
        }
        return Pipeline::create(dependency, std::move(made), options.environment);
    }

    const DependencyEntries entries;
    const CatalogOptions options;
    std::vector<std::string> contradictions;
    Mutex mutex;
    std::map<std::string_view, Instances> instances HOLDFAST_GUARDED_BY(mutex);
};

Result<Catalog> Catalog::load(const std::filesystem::path& file, CatalogOptions options) {
    return parse(HOLDFAST_TRY(read_small_file(file.native(), max_bytes)), file.native(), std::move(options));
}

Result<Catalog> Catalog::parse(std::string_view yaml, std::string_view file_name, CatalogOptions options) {
    if (yaml.size() > max_bytes) {
        return fail(Error::invalid_input(fmt::format("{}: a catalog may be at most {}",
                                                     printable(file_name, 1000), format_size(max_bytes))));
    }
    return Catalog(std::make_shared<State>(HOLDFAST_TRY(read_catalog(yaml, file_name)), std::move(options)));
}

const std::vector<std::string>& Catalog::contradictions() const {
    return state_->contradictions;
}

std::vector<std::string> Catalog::dependencies() const {
    std::vector<std::string> names;
    std::ranges::transform(state_->entries, std::back_inserter(names), &DependencyEntries::value_type::first);
    return names;
}

Result<Pipeline> Catalog::pipeline(std::string_view dependency, std::string_view tenant) const {
    HOLDFAST_TRY(validate_range("the length of a tenant's name", tenant.size(), 0, 1024));
    const auto found = state_->entries.find(dependency);
    if (state_->entries.empty()) {
        return fail(Error::not_found("the catalog has no dependencies"));
    }
    if (found == state_->entries.end()) {
        const auto names = dependencies();
        return fail(Error::not_found(fmt::format(
            "the catalog has no dependency '{}'; did you mean '{}'?", printable(dependency),
            printable(nearest_name(dependency, std::vector<std::string_view>(names.begin(), names.end()))))));
    }
    const auto& [name, entry] = *found;
    const auto listed = entry.tenants.find(tenant);
    const bool is_listed = listed != entry.tenants.end();
    const std::string_view owner = is_listed || entry.per_tenant ? tenant : "";
    const SteadyTime now = state_->options.environment.clock->steady();

    const Lock lock(state_->mutex);
    Instances& held = state_->instances[name];
    if (const auto instance = held.pipelines.find(owner); instance != held.pipelines.end()) {
        instance->second.used = now;
        return instance->second.pipeline;
    }
    held.drop_idle(entry, now);
    if (!is_listed && !owner.empty() && held.pipelines.size() >= entry.max_tenants) {
        return fail(Error{ErrorKind::refused,
                          fmt::format("more than {} tenants are active", entry.max_tenants),
                          ErrorCode::overloaded, entry.idle_after}
                        .within(name));
    }
    if (!held.budget) {
        held.budget = HOLDFAST_TRY(RetryBudget::create(entry.common.options.budget));
    }
    if (entry.pool && !held.pool) {
        held.pool = HOLDFAST_TRY(PoolBulkhead::create(name, *entry.pool, state_->options.environment));
    }
    const PipelineEntry& own = is_listed ? listed->second : entry.common;
    const auto made = state_->make(name, std::string(owner), own, held);
    if (!made) {
        return fail(made.error().within(printable(name)).within(own.place));
    }
    held.pipelines.emplace(owner, Instances::Instance{*made, now});
    return *made;
}

}  // namespace holdfast::policy
