#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <holdfast/jobs/client.hpp>
#include <holdfast/policy/overrides.hpp>

namespace holdfast::ops {

/// The workers of one queue, or those of one process.
struct WorkerGroup {
    enum class Kind { queue, process };

    Kind kind = Kind::queue;
    /// The queue's name, or a `ProcessRecord::id`.
    std::string name{};

    auto operator<=>(const WorkerGroup&) const = default;
};

struct ControlChange {
    WallTime time{};
    std::string actor{};
    std::string text{};
};

struct ControlState {
    policy::Overrides policies{};
    /// The most jobs that each worker of a group may hold.
    std::map<WorkerGroup, std::size_t> concurrency{};
    /// The last 200, oldest first.
    std::vector<ControlChange> changes{};
};

/// What operators change without a restart. It is kept in the store until it is lifted, and every process
/// that has a `Monitor` on that store follows it within a second. Each change and its record commit together.
/// Thread-safe.
class Controls {
public:
    static constexpr std::size_t max_settings = 1000;

    /// `actor` says who makes the changes.
    Controls(Client client, std::string actor) : client_(std::move(client)), actor_(std::move(actor)) {}

    /// Giving no value lifts each of these three.
    [[nodiscard]] Result<> force_breaker(const policy::BreakerName& breaker,
                                         std::optional<policy::BreakerState> state) const;
    [[nodiscard]] Result<> limit_rate(const std::string& dependency,
                                      std::optional<policy::EmergencyRate> rate) const;
    /// Running jobs finish. Zero stops the claiming; a limit above a worker's own concurrency has no effect.
    [[nodiscard]] Result<> limit_concurrency(const WorkerGroup& workers,
                                             std::optional<std::size_t> most) const;

    /// Records a change that was made by other means, such as a pause or a bulk retry.
    [[nodiscard]] Result<> record(const std::string& text) const;

    [[nodiscard]] Result<ControlState> read() const;

private:
    [[nodiscard]] Result<> change(const std::string& text,
                                  const std::function<void(ControlState&)>& edit) const;

    Client client_;
    std::string actor_;
};

/// "forced_open", "disabled" or "metrics_only".
[[nodiscard]] Result<policy::BreakerState> parse_forced_state(std::string_view text);

}  // namespace holdfast::ops
