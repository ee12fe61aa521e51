#pragma once

#include <map>
#include <string>
#include <vector>

#include <holdfast/policy/pipeline.hpp>

namespace holdfast::policy {

/// What a file says of one pipeline.
struct PipelineEntry {
    PipelineOptions options;
    /// The name of the gauge that feeds its shedding, if any.
    std::string gauge;
    /// "FILE:LINE"
    std::string place;
};

struct DependencyEntry {
    PipelineEntry common;
    std::map<std::string, PipelineEntry, std::less<>> tenants;
    std::optional<PoolOptions> pool;
    bool per_tenant = false;
    /// The most pipelines held for tenants that are not listed.
    std::uint32_t max_tenants = 10'000;
    Duration idle_after = std::chrono::minutes{10};
};

using DependencyEntries = std::map<std::string, DependencyEntry, std::less<>>;

[[nodiscard]] Result<DependencyEntries> read_catalog(std::string_view yaml, std::string_view file_name);

/// The ways in which valid settings work against each other.
[[nodiscard]] std::vector<std::string> find_contradictions(const PipelineOptions& options);

}  // namespace holdfast::policy
