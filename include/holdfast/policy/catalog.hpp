#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <holdfast/policy/pipeline.hpp>

namespace holdfast::policy {

/// What a catalog's pipelines need that a file cannot hold.
struct CatalogOptions {
    Environment environment{};
    /// For rate limits marked `shared`.
    std::shared_ptr<SharedCounter> counter{};
    /// By the name that `shedding.gauge` gives.
    std::map<std::string, std::function<double()>, std::less<>> gauges{};
    std::function<void(const FallbackEvent&)> audit{};
    /// `tenant` is empty for a breaker that is not one tenant's own.
    std::function<void(std::string_view dependency, std::string_view tenant, BreakerState from,
                       BreakerState to)>
        on_breaker_change{};
};

/// The policies for each dependency, read from YAML. Thread-safe. Copies share their pipelines.
class Catalog {
public:
    static constexpr std::size_t max_bytes = 1 << 20;

    /// Fails on the first unknown key or bad value, as "FILE:LINE: what is wrong".
    [[nodiscard]] static Result<Catalog> load(const std::filesystem::path& file, CatalogOptions options = {});
    [[nodiscard]] static Result<Catalog> parse(std::string_view yaml, std::string_view file_name,
                                               CatalogOptions options = {});

    /// Settings that are valid, but contradict each other, each as "FILE:LINE: DEPENDENCY: what is wrong".
    [[nodiscard]] const std::vector<std::string>& contradictions() const;
    [[nodiscard]] std::vector<std::string> dependencies() const;

    /// The dependency's pipeline, made on first use. A tenant gets one of its own if the dependency lists it
    /// or is `perTenant`. Keep it only for a call, so that those of idle tenants can be dropped.
    [[nodiscard]] Result<Pipeline> pipeline(std::string_view dependency, std::string_view tenant = {}) const;

private:
    struct State;
    explicit Catalog(std::shared_ptr<State> state) : state_(std::move(state)) {}
    std::shared_ptr<State> state_;
};

}  // namespace holdfast::policy
