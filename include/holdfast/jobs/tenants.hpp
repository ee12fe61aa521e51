#pragma once

// Limits on each tenant's jobs. They hold across all queues and workers of a store and prefix.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <holdfast/jobs/client.hpp>

namespace holdfast {

/// How one of a tenant's limits follows throttling: it is cut once for each storm, and then grows back to the
/// tier's own, which is its ceiling.
struct Adaptation {
    enum class Of { nothing, rate, concurrency };

    Of of = Of::rate;
    std::uint32_t floor = 1;
    /// What a storm multiplies the limit by.
    double decrease = 0.5;
    /// No increase comes this soon after a decrease.
    Duration hold = std::chrono::seconds{30};
    /// What each `window` without throttling adds.
    std::uint32_t increase = 25;
    Duration window = std::chrono::seconds{10};
    /// After the hold, go straight to just below where the last storm began, and pass that point slowly.
    bool remember = false;

    bool operator==(const Adaptation&) const = default;
};

/// The limits that each tenant of a tier has for itself. A limit of zero is none.
struct Tier {
    /// How many jobs a tenant starts in its turn, from 1 to 1,000.
    std::uint32_t weight = 1;
    std::uint32_t concurrency = 0;
    /// Starts are spread evenly over the window.
    QueueRate rate{};
    /// How many may start at once after a lull. Zero is a tenth of the rate.
    std::uint32_t burst = 0;
    /// Adding is `refused` beyond this many jobs that have yet to run.
    std::uint32_t max_backlog = 0;
    /// How much of the concurrency only urgent jobs may use.
    std::uint32_t headroom = 0;
    /// A job is urgent if its priority is this or less: by default, if it has none.
    std::uint32_t urgent_priority = 0;
    Adaptation adaptive{};

    [[nodiscard]] Result<> validate() const;
    bool operator==(const Tier&) const = default;
};

/// The tier of tenants that name none. It exists, with no limits, until it is set.
inline constexpr std::string_view default_tier = "default";

/// A tenant's tier, and the limits in which it differs from it.
struct TenantSettings {
    std::string tier{default_tier};
    std::optional<std::uint32_t> weight{};
    std::optional<std::uint32_t> concurrency{};
    std::optional<QueueRate> rate{};
    std::optional<std::uint32_t> max_backlog{};

    bool operator==(const TenantSettings&) const = default;
};

struct TenantStatus {
    std::string name{};
    TenantSettings settings{};
    /// Its tier's, with its own in their place.
    Tier limits{};
    /// Its jobs that are waiting, delayed or waiting for children, and those that run, in all queues.
    std::uint64_t backlog = 0;
    std::uint64_t active = 0;
    /// The two limits in force now, after throttling or an operator's override.
    std::uint32_t concurrency = 0;
    QueueRate rate{};
    /// What is left of its cooldown.
    Duration cooldown{};
    /// An open breaker holds it: one job at a time is tried, until one completes.
    bool probing = false;
    /// An operator's overrides.
    bool paused = false;
    std::optional<std::uint32_t> pinned{};
};

/// One page of tenants, in the order of their names' bytes.
struct TenantQuery {
    /// The last name of the page before.
    std::string after{};
    /// At most 1,000. A shorter page is the last.
    std::size_t limit = 100;
};

/// What `tiers:` and `tenants:` say in a YAML config.
struct TenantConfig {
    std::map<std::string, Tier> tiers{};
    std::map<std::string, TenantSettings> tenants{};

    /// Fails on the first unknown key or bad value, as "FILE:LINE: what is wrong".
    [[nodiscard]] static Result<TenantConfig> load(const std::filesystem::path& file);
    [[nodiscard]] static Result<TenantConfig> parse(std::string_view yaml, std::string_view file_name);
};

/// A handle on a store's tenants: cheap to copy, and safe to share among threads. A tenant needs no setting
/// up: a job that names one is enough. Changes reach running workers at once.
class Tenants {
public:
    explicit Tenants(Client client) : client_(std::move(client)) {}

    /// Creates or replaces the tiers and tenants that it lists, and leaves the rest, and all overrides,
    /// alone. Nothing is written if any is invalid. A program may call this at every start.
    [[nodiscard]] Result<> apply(const TenantConfig& config) const;
    [[nodiscard]] Result<> set_tier(const std::string& name, const Tier& tier) const;
    [[nodiscard]] Result<> set(const std::string& tenant, const TenantSettings& settings) const;
    /// Fails with `conflict` while a tenant is in it.
    [[nodiscard]] Result<> remove_tier(const std::string& name) const;

    [[nodiscard]] Result<std::map<std::string, Tier>> tiers() const;
    /// A tenant that the store does not know reads as an idle one of the default tier.
    [[nodiscard]] Result<TenantStatus> status(const std::string& tenant) const;
    /// The tenants that have jobs or settings, or have had jobs lately.
    [[nodiscard]] Result<std::vector<TenantStatus>> list(const TenantQuery& query = {}) const;

    /// Running jobs finish; no worker claims another of this tenant's until `resume`.
    [[nodiscard]] Result<> pause(const std::string& tenant) const;
    /// Also ends a cooldown or a breaker's hold, and puts the adaptive limit back at its ceiling.
    [[nodiscard]] Result<> resume(const std::string& tenant) const;
    /// Fixes the adaptive limit, whatever the ceiling and however the tenant is throttled; none frees it. For
    /// a tier that adapts nothing it fixes the rate.
    [[nodiscard]] Result<> pin(const std::string& tenant, std::optional<std::uint32_t> limit) const;

private:
    Client client_;
};

}  // namespace holdfast
