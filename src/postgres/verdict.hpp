#pragma once

#include <holdfast/postgres/relay.hpp>

namespace holdfast::postgres {

/// A row whose delivery failed, as it is to be stored.
struct Setback {
    const StoredEvent* event = nullptr;
    std::uint32_t attempts = 0;
    /// Nothing: it is set aside.
    std::optional<Duration> wait{};
    std::string error{};

    [[nodiscard]] bool used_attempt() const { return attempts > event->attempts; }
};

/// What a batch changes in the outbox. Rows that it does not name stay as they are.
struct Judgement {
    std::vector<std::int64_t> delivered{};
    std::vector<Setback> setbacks{};
};

/// Pure. Only the first failure of each key counts, and that key's later events stay, whatever the sink says
/// of them. `random` is in [0, 1).
[[nodiscard]] Judgement judge_deliveries(std::span<const StoredEvent> events, const Deliveries& deliveries,
                                         const RelayOptions& options, WallTime now, double random);

}  // namespace holdfast::postgres
