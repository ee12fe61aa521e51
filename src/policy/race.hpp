#pragma once

#include <optional>

#include "core/mutex.hpp"
#include "policy/execution.hpp"

namespace holdfast::policy {

/// The decisions of one round in which an attempt may be hedged. It begins with that attempt running.
/// Thread-safe.
class Race {
public:
    explicit Race(Execution& execution) : execution_(execution), call_(execution.call(), nullptr) {}

    /// For every attempt of the round. Its stop fires once the race is decided.
    [[nodiscard]] const Call& call() const { return call_.get(); }
    [[nodiscard]] detail::Won won() { return &won_; }

    /// The number of a hedge to start now, if the race is still open and the budget pays. A refusal leaves
    /// the running attempts alone.
    [[nodiscard]] std::optional<std::uint32_t> add_hedge();
    /// Takes the end of one attempt.
    void finish(std::optional<Error> error);

    [[nodiscard]] bool is_running();
    /// The round's error, once nothing is running.
    [[nodiscard]] std::optional<Error> result();

private:
    Execution& execution_;
    const ChildCall call_;
    std::atomic<bool> won_ = false;
    Mutex mutex_;
    std::uint32_t running_ HOLDFAST_GUARDED_BY(mutex_) = 1;
    std::optional<Error> error_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::policy
