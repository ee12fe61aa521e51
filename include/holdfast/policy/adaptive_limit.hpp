#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <holdfast/policy/aimd.hpp>
#include <holdfast/policy/call.hpp>
#include <holdfast/policy/permit.hpp>

namespace holdfast::policy {

/// Follows latency: the limit shrinks as calls begin to queue at the dependency, before any fails.
struct GradientOptions {
    /// How many times its unloaded latency a call may take before the limit shrinks.
    double tolerance = 1.5;
    /// After this many windows, the limit is halved for one to measure the unloaded latency again.
    std::uint32_t remeasure_every = 50;

    [[nodiscard]] Result<> validate() const;
};

struct AdaptiveOptions {
    enum class Algorithm { aimd, gradient };

    Algorithm algorithm = Algorithm::aimd;
    LimitRange range{};
    AimdOptions aimd{};
    GradientOptions gradient{};

    [[nodiscard]] Result<> validate() const;
};

/// Bounds the calls in flight by a limit that it learns. Refusals have the code `overloaded`. Thread-safe.
/// Copies share one limit.
class AdaptiveLimit {
    struct State;
    static void release(State& state);

public:
    /// Leave for one call. One that ends unrecorded teaches nothing. It must not outlive the limit.
    class Permit {
    public:
        Permit() = default;

        /// Reports the call's end and frees its place. Only the first report counts.
        void record(Outcome outcome);

    private:
        friend AdaptiveLimit;
        Permit(State& state, SteadyTime now, std::uint32_t in_use)
            : state_(&state), started_(now), in_use_(in_use) {}

        detail::Held<State, release> state_;
        SteadyTime started_;
        std::uint32_t in_use_ = 0;
    };

    [[nodiscard]] static Result<AdaptiveLimit> create(std::string_view dependency,
                                                      const AdaptiveOptions& options = {},
                                                      const Environment& environment = {});

    [[nodiscard]] Result<Permit> acquire() const;
    [[nodiscard]] std::uint32_t limit() const;
    [[nodiscard]] std::uint32_t in_use() const;

private:
    explicit AdaptiveLimit(std::shared_ptr<State> state) : state_(std::move(state)) {}
    std::shared_ptr<State> state_;
};

}  // namespace holdfast::policy
