#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include <holdfast/http/client.hpp>
#include <holdfast/jobs/client.hpp>
#include <holdfast/postgres/outbox.hpp>

namespace holdfast::postgres {

/// Events of one topic, oldest first. Several may share a key.
struct Batch {
    std::span<const StoredEvent> events{};
    /// After this, another relay may take them over: send nothing more, and return.
    Deadline deadline{};
    std::stop_token stop{};
};

/// What became of each event of a batch, in the same order.
///
/// | Result                           | The event                                           |
/// |----------------------------------|-----------------------------------------------------|
/// | success                          | is stored at the destination, and leaves the outbox |
/// | `permanent`, `rejected`          | is set aside                                        |
/// | `transient`, `unknown_outcome`   | uses an attempt, and is tried again after a backoff |
/// | `throttled`, `refused`           | waits, and uses no attempt                          |
/// | `cancelled`                      | was not tried, and stays as it was                  |
using Deliveries = std::vector<Result<>>;

/// Where a relay delivers to. Thread-safe.
class Sink {
public:
    struct Capacity {
        /// The most events in one batch, up to 10,000.
        std::uint32_t events = 1000;
        /// Batches that a relay delivers at a time. They share no key.
        std::uint32_t batches = 1;
    };

    Sink() = default;
    Sink(const Sink&) = delete;
    Sink& operator=(const Sink&) = delete;
    virtual ~Sink() = default;

    /// An event must never arrive unless the earlier ones of its key have. An error for the whole batch means
    /// that the destination is away: no event uses an attempt, and all are offered again after a pause.
    [[nodiscard]] virtual Result<Deliveries> deliver(const Batch& batch) = 0;
    [[nodiscard]] virtual Capacity capacity() const { return {}; }
};

/// Keeps the order for a sink whose sends can fail one by one. `send` gets events that share no key, to send
/// all at once, and returns a result for each. It is called until all are sent, are behind a failure of their
/// key, or are out of time.
[[nodiscard]] Deliveries deliver_in_waves(
    const Batch& batch, const std::function<Deliveries(std::span<const StoredEvent* const>)>& send);

/// Adds each event as a job to the queue that its topic names. `options` are for every job, whose id, tenant
/// and trace are the event's. An event that comes again adds no job while the queue keeps the first, nor
/// within `remember` of it.
[[nodiscard]] std::shared_ptr<Sink> queue_sink(Client client, JobOptions options = {},
                                               Duration remember = std::chrono::minutes{15});

/// Posts each event's payload to `url`, with its id as `Idempotency-Key`, and with `headers`. A post has
/// `timeout` to be answered.
[[nodiscard]] Result<std::shared_ptr<Sink>> webhook_sink(std::string url, http::Headers headers = {},
                                                         Duration timeout = std::chrono::seconds{10},
                                                         http::ClientOptions options = {});

}  // namespace holdfast::postgres
