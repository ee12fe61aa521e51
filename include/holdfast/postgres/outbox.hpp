#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <holdfast/postgres/pool.hpp>

namespace holdfast::postgres {

/// Something to tell another system once a transaction has committed. The payload has at most 16 MiB, and
/// each other text 255 bytes.
struct Event {
    /// The queue or Kafka topic that it is for.
    std::string topic{};
    /// A topic's events with the same key are delivered in order. Empty: in no particular order.
    std::string key{};
    /// Its type, and the name of its job.
    std::string name = "event";
    /// JSON text, which arrives byte for byte.
    std::string payload = "{}";
    std::string tenant{};
    /// If both are empty, `publish` takes them from `current_trace`. A malformed one is not passed on.
    std::string correlation_id{};
    std::string traceparent{};
};

/// Adds `event` to the outbox, as a deferred statement.
[[nodiscard]] Result<> publish(Transaction& transaction, const Event& event);

/// An event in the outbox.
struct StoredEvent : Event {
    /// Its place in this outbox.
    std::int64_t row = 0;
    /// A UUID that is the same in every delivery: what a receiver deduplicates by.
    std::string id{};
    WallTime created{};
    /// Deliveries that have failed, and why the last one did.
    std::uint32_t attempts = 0;
    std::string error{};
};

/// Up to `limit` (at most 1,000) set-aside events after row `after`, in order, each without its payload if
/// that is over 64 KiB.
[[nodiscard]] Result<std::vector<StoredEvent>> list_set_aside(const Pool& pool, std::int64_t after = 0,
                                                              std::uint32_t limit = 100);
/// Gives a set-aside event its full attempts again. Any other row is `not_found`.
[[nodiscard]] Result<> retry_set_aside(const Pool& pool, std::int64_t row);
/// Deletes a set-aside event, which lets the later ones of its key go.
[[nodiscard]] Result<> discard_set_aside(const Pool& pool, std::int64_t row);

/// The counts stop at 100,000, so that reading them stays cheap.
struct OutboxStatus {
    /// Events that are still to be delivered, without those that are set aside or held behind a failure.
    std::uint64_t pending = 0;
    /// Events that wait for an earlier one of their key, which has failed.
    std::uint64_t held = 0;
    std::uint64_t set_aside = 0;
    /// The age of the oldest pending event. One that has used an attempt, or was held or set aside, does not
    /// count, so that neither a poisoned event nor its repair sheds anybody's load.
    Duration oldest_pending_age{};
};

[[nodiscard]] Result<OutboxStatus> outbox_status(const Pool& pool, Deadline deadline = {});

/// Reads the outbox's status in the background, for the pool's metrics and for shedding. Thread-safe. Copies
/// share one reader.
class OutboxGauge {
public:
    explicit OutboxGauge(Pool pool, Duration period = std::chrono::seconds{1});

    /// Fit for `ShedOptions::backlog`: it asks nothing of the database. While that is away, an age that was
    /// not zero keeps growing.
    [[nodiscard]] double oldest_pending_seconds() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace holdfast::postgres
