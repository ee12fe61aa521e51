#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <holdfast/policy/call.hpp>

namespace holdfast::policy {

enum class BreakerState {
    closed,
    open,
    half_open,     ///< A few probes decide whether it closes.
    forced_open,   ///< By an operator: refuses everything.
    disabled,      ///< By an operator: permits everything and records nothing.
    metrics_only,  ///< By an operator: permits everything and records it.
};

[[nodiscard]] std::string_view to_string(BreakerState state);
[[nodiscard]] Result<BreakerState> parse_breaker_state(std::string_view text);

struct BreakerOptions {
    enum class Window { count, time };

    Window window = Window::count;
    /// The latest calls, or whole seconds, that are judged.
    std::uint32_t window_size = 100;
    /// Nothing is judged on fewer. A count window caps this at its size.
    std::uint32_t minimum_calls = 20;
    /// It opens when either rate is reached.
    double failure_percent = 50;
    double slow_percent = 100;
    /// A call that takes longer is slow. Zero: none is.
    Duration slow_call{};
    Duration open_wait = std::chrono::seconds{30};
    /// The wait doubles after each round of probes that fails, up to this. Zero: it does not grow.
    Duration max_open_wait{};
    std::uint32_t probes = 5;
    /// It opens again if the last probe has not reported after this long.
    Duration probe_timeout = std::chrono::seconds{60};
    /// Called after each change of state, on the thread that caused it, with no lock held. It must not throw.
    std::function<void(BreakerState from, BreakerState to)> on_change{};
    /// Whose own it is, as operators see it.
    std::string tenant{};

    [[nodiscard]] Result<> validate() const;
};

struct CallCounts {
    std::uint64_t calls = 0;
    std::uint64_t failed = 0;
    std::uint64_t slow = 0;

    bool operator==(const CallCounts&) const = default;
};

/// Refuses calls to a dependency that is failing. Thread-safe. Copies share one breaker.
class CircuitBreaker {
    struct State;

public:
    /// Leave for one call. One that ends unrecorded counts as `ignored`. It must not outlive the breaker.
    class Permit {
    public:
        Permit() = default;
        Permit(Permit&& other) noexcept
            : breaker_(std::exchange(other.breaker_, nullptr)),
              generation_(other.generation_),
              started_(other.started_) {}
        Permit& operator=(Permit&& other) noexcept {
            abandon();
            breaker_ = std::exchange(other.breaker_, nullptr);
            generation_ = other.generation_;
            started_ = other.started_;
            return *this;
        }
        ~Permit() { abandon(); }

        explicit operator bool() const { return breaker_ != nullptr; }

        /// Reports the call's end. Only the first report counts.
        void record(Outcome outcome);
        void record(Outcome outcome, SteadyTime started, SteadyTime ended);

    private:
        friend CircuitBreaker;
        Permit(State& breaker, std::uint64_t generation, SteadyTime now)
            : breaker_(&breaker), generation_(generation), started_(now) {}
        void abandon() {
            if (breaker_ != nullptr) {
                record(Outcome::ignored);
            }
        }

        State* breaker_ = nullptr;
        std::uint64_t generation_ = 0;
        SteadyTime started_;
    };

    [[nodiscard]] static Result<CircuitBreaker> create(std::string_view dependency,
                                                       BreakerOptions options = {},
                                                       const Environment& environment = {});

    /// A permit, or a refusal with the code `circuit_open` and the time until the next probe.
    [[nodiscard]] Result<Permit> acquire() const;
    /// A permit for a call that begins at `now` if the breaker is closed, else an empty one.
    [[nodiscard]] Permit acquire_if_closed(SteadyTime now) const;

    [[nodiscard]] BreakerState state() const;
    /// The calls being judged. While it is open, those that opened it.
    [[nodiscard]] CallCounts window() const;
    /// An operator's override. `closed` returns to normal with an empty window.
    void set_state(BreakerState state) const;

private:
    explicit CircuitBreaker(std::shared_ptr<State> state) : state_(std::move(state)) {}
    std::shared_ptr<State> state_;
};

}  // namespace holdfast::policy
