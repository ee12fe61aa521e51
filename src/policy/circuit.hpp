#pragma once

#include <cstdint>
#include <vector>

#include <holdfast/policy/breaker.hpp>

namespace holdfast::policy {

/// Counts for the latest positions on a line. A position is a call's number, or a second.
class CallWindow {
public:
    explicit CallWindow(std::uint32_t size) : buckets_(size) {}

    /// Moves the newest position forward to `position`, forgetting what falls out.
    void slide_to(std::int64_t position);
    void add(const CallCounts& more);

    [[nodiscard]] std::int64_t newest() const { return newest_; }
    [[nodiscard]] const CallCounts& total() const { return total_; }

private:
    [[nodiscard]] CallCounts& bucket(std::int64_t position);

    std::vector<CallCounts> buckets_;
    std::int64_t newest_ = 0;
    CallCounts total_;
};

/// The circuit breaker's rules, with no lock and no clock.
class Circuit {
public:
    explicit Circuit(const BreakerOptions& options) : options_(options), window_(options.window_size) {}

    /// Whether a call may begin. If so, it belongs to the generation that is current afterwards.
    [[nodiscard]] bool admit(SteadyTime now);
    void record(std::uint64_t generation, Outcome outcome, bool slow, SteadyTime now);
    void enter(BreakerState state, SteadyTime now);

    [[nodiscard]] BreakerState state() const { return state_; }
    /// Grows with every change of state.
    [[nodiscard]] std::uint64_t generation() const { return generation_; }
    [[nodiscard]] CallCounts window(SteadyTime now);
    /// Until a refused caller may try again, or zero if that is not known.
    [[nodiscard]] std::chrono::nanoseconds wait_left(SteadyTime now) const;
    /// A quick success that ends before this time can change no state, so it may be added later, in bulk.
    [[nodiscard]] SteadyTime quiet_until() const;
    void add_quiet_successes(std::uint64_t count);

private:
    [[nodiscard]] bool is_failing() const;

    const BreakerOptions& options_;
    BreakerState state_ = BreakerState::closed;
    std::uint64_t generation_ = 0;
    CallWindow window_;
    bool window_is_timed_ = options_.window == BreakerOptions::Window::time;
    /// Openings since it was last closed.
    std::uint64_t openings_ = 0;
    SteadyTime open_until_;
    std::uint32_t probes_left_ = 0;
    SteadyTime last_probe_;
};

}  // namespace holdfast::policy
