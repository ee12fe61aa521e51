#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include <holdfast/policy/call.hpp>
#include <holdfast/policy/permit.hpp>

namespace holdfast::policy {

struct BulkheadOptions {
    std::uint32_t max_calls = 25;
    /// How long a call may wait for a place. Zero: it is refused at once.
    Duration max_wait{};
    std::uint32_t max_waiting = 100;

    [[nodiscard]] Result<> validate() const;
};

/// Bounds the calls in flight. Those that wait are served in order of arrival. Refusals have the code
/// `overloaded`. Thread-safe. Copies share one bulkhead, which permits and tickets must not outlive.
class Bulkhead {
    struct State;
    struct Waiter;
    static void release(State& state);
    static void withdraw(Waiter& waiter);

public:
    /// A place, held until it is destroyed or `reset()`.
    using Permit = detail::Held<State, release>;
    /// A place in the line, which is left when it is destroyed.
    using Ticket = detail::Held<Waiter, withdraw>;

    [[nodiscard]] static Result<Bulkhead> create(std::string_view dependency,
                                                 const BulkheadOptions& options = {},
                                                 const Environment& environment = {});

    /// Waits up to `max_wait`, and never past `deadline` or a stop request.
    [[nodiscard]] Result<Permit> acquire(const Deadline& deadline = {},
                                         const std::stop_token& stop = {}) const;
    /// A permit if one is free and nobody waits, else an empty one.
    [[nodiscard]] Permit try_acquire() const;

    /// For callers that wait in their own way. `wake` is called once when the ticket's turn comes, from any
    /// thread and with a lock held, but never after the ticket's end.
    [[nodiscard]] Result<Ticket> enqueue(std::function<void()> wake) const;
    /// Ends the wait: the permit if the turn has come, else a refusal.
    [[nodiscard]] Result<Permit> claim(Ticket ticket) const;

    [[nodiscard]] std::uint32_t in_use() const;
    [[nodiscard]] std::uint32_t waiting() const;

private:
    explicit Bulkhead(std::shared_ptr<State> state) : state_(std::move(state)) {}
    std::shared_ptr<State> state_;
};

}  // namespace holdfast::policy
