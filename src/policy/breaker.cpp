#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include <holdfast/core/log.hpp>
#include <holdfast/policy/breaker.hpp>

#include "core/mutex.hpp"
#include "core/range.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "policy/circuit.hpp"
#include "policy/reporter.hpp"
#include "policy/steering.hpp"

namespace holdfast::policy {
namespace {

constexpr auto breaker_state_names = std::to_array<std::string_view>(
    {"closed", "open", "half_open", "forced_open", "disabled", "metrics_only"});

}  // namespace

std::string_view to_string(BreakerState state) {
    return breaker_state_names.at(static_cast<std::size_t>(state));
}

Result<BreakerState> parse_breaker_state(std::string_view text) {
    const auto* found = std::ranges::find(breaker_state_names, text);
    if (found == breaker_state_names.end()) {
        return fail(Error::invalid_input("'" + printable(text) + "' is not a breaker's state"));
    }
    return static_cast<BreakerState>(found - breaker_state_names.begin());
}

Result<> BreakerOptions::validate() const {
    HOLDFAST_TRY(validate_range("the window's size", window_size, 1, 100'000));
    HOLDFAST_TRY(validate_range("the minimum of calls", minimum_calls, 1, max_count));
    HOLDFAST_TRY(validate_range("the failure rate, in percent,", failure_percent, 1, 100));
    HOLDFAST_TRY(validate_range("the slow-call rate, in percent,", slow_percent, 1, 100));
    HOLDFAST_TRY(validate_duration("the slow-call duration", slow_call));
    HOLDFAST_TRY(validate_timeout("the open wait", open_wait));
    HOLDFAST_TRY(validate_duration("the longest open wait", max_open_wait));
    HOLDFAST_TRY(validate_range("the number of probes", probes, 1, 100'000));
    return validate_timeout("the probe timeout", probe_timeout);
}

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that they are made
struct CircuitBreaker::State {
    /// A healthy breaker works without its lock. `closed_generation` lets it admit a call, and `quiet_until`
    /// lets it take a quick success by counting it in `unrecorded`.
    static constexpr std::uint64_t not_closed = std::numeric_limits<std::uint64_t>::max();

    State(Reporter its_reporter, BreakerOptions its_options)
        : reporter(std::move(its_reporter)), options(std::move(its_options)) {
        for (std::size_t index = 0; index < breaker_state_names.size(); ++index) {
            gauges.push_back(reporter.gauge(
                "holdfast_breaker_state", "Circuit breakers in each state.",
                [this, index] { return shown_state == static_cast<BreakerState>(index) ? 1.0 : 0.0; },
                {{"state", std::string(breaker_state_names.at(index))}}));
        }
    }

    [[nodiscard]] Counter& calls(std::string result) const {
        return reporter.counter("holdfast_breaker_calls_total", "Calls seen by the circuit breaker.",
                                {{"result", std::move(result)}});
    }

    void catch_up() HOLDFAST_REQUIRES(mutex) {
        const std::uint64_t counted = unrecorded.value();
        circuit.add_quiet_successes(counted - std::exchange(caught_up, counted));
    }

    BreakerState show_circuit() HOLDFAST_REQUIRES(mutex) {
        const BreakerState state = circuit.state();
        shown_state.store(state, std::memory_order_relaxed);
        closed_generation = state == BreakerState::closed ? circuit.generation() : not_closed;
        quiet_until = circuit.quiet_until();
        return state;
    }

    /// Lets `change` work on the circuit, and announces the state that it leaves.
    template <class Change>
    [[gnu::noinline]] void update(Change change) {
        BreakerState from{};
        BreakerState to{};
        {
            const Lock lock(mutex);
            from = circuit.state();
            catch_up();
            change(circuit);
            to = show_circuit();
        }
        if (from != to) {
            announce(from, to);
        }
    }

    void announce(BreakerState from, BreakerState to) {
        changes.add();
        log(to == BreakerState::half_open ? LogLevel::info : LogLevel::warning, "circuit breaker changed",
            {{"dependency", reporter.dependency()}, {"from", to_string(from)}, {"breaker", to_string(to)}});
        if (options.on_change) {
            options.on_change(from, to);
        }
    }

    [[gnu::noinline]] Result<Permit> admit(SteadyTime now) {
        std::optional<std::uint64_t> generation;
        std::chrono::nanoseconds wait{};
        update([&](Circuit& locked) {
            if (locked.admit(now)) {
                generation = locked.generation();
            }
            wait = locked.wait_left(now);
        });
        if (!generation) {
            return fail(
                reporter.refuse(refused, ErrorCode::circuit_open, "the circuit breaker is open", wait));
        }
        return Permit(*this, *generation, now);
    }

    const Reporter reporter;
    const BreakerOptions options;
    const std::chrono::nanoseconds slow_call =
        options.slow_call > Duration{} ? options.slow_call : max_duration;
    const std::array<Counter*, 3> by_outcome{&calls("success"), &calls("failure"), &calls("ignored")};
    Counter& refused = calls("not_permitted");
    Counter& slow_calls = reporter.counter("holdfast_breaker_slow_calls_total", "Calls that were slow.");
    Counter& changes = reporter.counter("holdfast_breaker_changes_total", "Changes of a breaker's state.");

    Counter unrecorded;
    std::atomic<std::uint64_t> closed_generation = 0;
    std::atomic<SteadyTime> quiet_until{};
    std::atomic<BreakerState> shown_state = BreakerState::closed;
    Mutex mutex;
    Circuit circuit HOLDFAST_GUARDED_BY(mutex){options};
    std::uint64_t caught_up HOLDFAST_GUARDED_BY(mutex) = 0;
    std::vector<Metrics::Watch> gauges;
    std::shared_ptr<void> steered;
};

Result<CircuitBreaker> CircuitBreaker::create(std::string_view dependency, BreakerOptions options,
                                              const Environment& environment) {
    HOLDFAST_TRY(options.validate());
    auto made = std::make_shared<State>(Reporter(dependency, environment), std::move(options));
    const auto set_state = [weak = std::weak_ptr(made)](BreakerState state) {
        if (auto alive = weak.lock()) {
            CircuitBreaker(std::move(alive)).set_state(state);
        }
    };
    State& own = *made;
    own.steered = steer({.name = {std::string(dependency), own.options.tenant},
                         .state = [&own] { return own.shown_state.load(); },
                         .set_state = set_state},
                        [&own](BreakerState state) {
                            const Lock lock(own.mutex);
                            own.circuit.enter(state, own.reporter.now());
                            own.show_circuit();
                        });
    return CircuitBreaker(std::move(made));
}

Result<CircuitBreaker::Permit> CircuitBreaker::acquire() const {
    const SteadyTime now = state_->reporter.now();
    Permit permit = acquire_if_closed(now);
    return permit ? std::move(permit) : state_->admit(now);
}

CircuitBreaker::Permit CircuitBreaker::acquire_if_closed(SteadyTime now) const {
    const std::uint64_t generation = state_->closed_generation;
    return generation != State::not_closed ? Permit(*state_, generation, now) : Permit();
}

[[gnu::noinline]] void CircuitBreaker::Permit::record(Outcome outcome) {
    if (breaker_ != nullptr) {
        record(outcome, started_, breaker_->reporter.now());
    }
}

void CircuitBreaker::Permit::record(Outcome outcome, SteadyTime started, SteadyTime ended) {
    State* breaker = std::exchange(breaker_, nullptr);
    if (breaker == nullptr) {
        return;
    }
    breaker->by_outcome[static_cast<std::size_t>(outcome)]->add();
    const bool slow = outcome != Outcome::ignored && ended - started > breaker->slow_call;
    if (slow) [[unlikely]] {
        breaker->slow_calls.add();
    }
    if (outcome == Outcome::success && !slow && generation_ == breaker->closed_generation &&
        ended < breaker->quiet_until.load()) [[likely]] {
        if (breaker->options.window == BreakerOptions::Window::time) {
            breaker->unrecorded.add();
        }
    } else {
        breaker->update([=, generation = generation_](Circuit& circuit) {
            circuit.record(generation, outcome, slow, ended);
        });
    }
}

BreakerState CircuitBreaker::state() const {
    return state_->shown_state;
}

CallCounts CircuitBreaker::window() const {
    const Lock lock(state_->mutex);
    state_->catch_up();
    return state_->circuit.window(state_->reporter.now());
}

void CircuitBreaker::set_state(BreakerState state) const {
    state_->update([&](Circuit& circuit) { circuit.enter(state, state_->reporter.now()); });
}

}  // namespace holdfast::policy
