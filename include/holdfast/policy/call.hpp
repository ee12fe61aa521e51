#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>

#include <holdfast/core/deadline.hpp>
#include <holdfast/core/metrics.hpp>
#include <holdfast/core/result.hpp>

namespace holdfast::policy {

/// What a policy takes from its surroundings. The clock and the metrics must outlive the policy.
struct Environment {
    const Clock* clock = &Clock::system();
    Metrics* metrics = &Metrics::global();
    /// Replaces a blocking caller's sleep before a retry or for a token, so that a test can move its clock.
    std::function<void(std::chrono::nanoseconds)> sleep{};
};

/// What a call says about the health of its dependency.
enum class Outcome { success, failure, ignored };

/// Business answers, mistakes of the caller, local refusals and cancellations are `ignored`. Every other
/// error is a failure.
[[nodiscard]] Outcome outcome_of(const Error& error);

template <class T>
[[nodiscard]] Outcome outcome_of(const Result<T>& result) {
    return result ? Outcome::success : outcome_of(result.error());
}

class Attempt;

/// Describes one call. The texts must last until it ends.
struct Call {
    std::string_view operation{};
    /// Whether doing it twice is harmless. Only then is it hedged, or retried after an unknown outcome.
    bool idempotent = false;
    std::string_view tenant{};
    std::string_view actor{};
    std::string_view correlation_id{};
    std::string_view aggregate_id{};
    /// Its class for load shedding. 0 is shed last; a call without one is shed first.
    std::optional<std::uint32_t> priority{};
    Deadline deadline{};
    std::stop_token stop{};
    /// The attempt that this call is part of. The call inherits its deadline and stop, and whichever of the
    /// ids and priority it leaves out. A blocking call finds the attempt running on its thread by itself.
    const Attempt* parent = nullptr;
};

/// One try at a call, as the work sees it. Thread-safe, and valid until the work returns.
class Attempt {
public:
    Attempt(const Call& call, std::uint32_t number, Deadline deadline)
        : call_(call), number_(number), deadline_(deadline) {}
    Attempt(const Attempt&) = delete;
    Attempt& operator=(const Attempt&) = delete;
    ~Attempt() {
        if (stopper_.load(std::memory_order_acquire) != nullptr) {
            drop_stopper();
        }
    }

    [[nodiscard]] const Call& call() const { return call_; }
    /// From 1. Hedges count as attempts.
    [[nodiscard]] std::uint32_t number() const { return number_; }
    [[nodiscard]] const Deadline& deadline() const { return deadline_; }
    [[nodiscard]] Duration time_left() const { return deadline_.left(); }

    /// Fires at the deadline, when the caller stops, and when another attempt has won. Work that gives up for
    /// it returns `Error::cancelled`. The first use allocates and sets a timer.
    [[nodiscard]] std::stop_token stop_token() const;

private:
    friend class Execution;
    struct Stopper;
    void drop_stopper();

    const Call& call_;
    std::uint32_t number_;
    Deadline deadline_;
    mutable std::atomic<bool> retried_within_ = false;
    mutable std::atomic<Stopper*> stopper_ = nullptr;
};

}  // namespace holdfast::policy
