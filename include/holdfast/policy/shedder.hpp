#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <holdfast/policy/call.hpp>
#include <holdfast/policy/permit.hpp>

namespace holdfast::policy {

struct ShedOptions {
    /// For each priority class, from the most important: the backlog at which its calls are refused. Classes
    /// past the end share the last.
    std::vector<double> thresholds{100, 75, 50};
    /// Reads the backlog, in any unit: queue depth, consumer lag, the age of the oldest row. It runs for
    /// every call, on the caller's thread. Without one, the backlog is the number of calls in flight.
    std::function<double()> backlog{};
    /// What a refused caller is told to wait.
    Duration retry_after = std::chrono::seconds{1};

    [[nodiscard]] Result<> validate() const;
};

/// Refuses the least important calls first as a backlog grows. Refusals have the code `overloaded`.
/// Thread-safe. Copies share one shedder.
class LoadShedder {
    struct State;
    static void release(State& state);

public:
    /// Counts a call as in flight until it is destroyed or `reset()`. It must not outlive the shedder.
    using Permit = detail::Held<State, release>;

    [[nodiscard]] static Result<LoadShedder> create(std::string_view dependency, ShedOptions options = {},
                                                    const Environment& environment = {});

    /// Class 0 is shed last. A call without a class is shed first.
    [[nodiscard]] Result<Permit> acquire(std::optional<std::uint32_t> priority) const;

private:
    explicit LoadShedder(std::shared_ptr<State> state) : state_(std::move(state)) {}
    std::shared_ptr<State> state_;
};

}  // namespace holdfast::policy
