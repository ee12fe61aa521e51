#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include <holdfast/core/deadline.hpp>
#include <holdfast/core/metrics.hpp>
#include <holdfast/kafka/cluster.hpp>
#include <holdfast/kafka/message.hpp>

namespace holdfast::kafka {

/// Sends messages, and says of each whether all in-sync replicas have it. Thread-safe; copies share their
/// connections. Its own retries neither repeat nor reorder messages. A message carries the thread's trace,
/// unless it has its own.
///
/// | A failure that is | Means |
/// |---|---|
/// | `transient` | not stored: the cluster could not be reached, or could not take it in time |
/// | `refused` | not sent: too many messages are waiting |
/// | `permanent` | not stored: too large (`invalid_input`), no such topic (`not_found`), or not allowed |
/// | `unknown_outcome` | perhaps sent, with no answer before the timeout, `deadline` or `stop` |
class Producer {
public:
    /// Checks the settings. It does not wait for the cluster.
    [[nodiscard]] static Result<Producer> open(const Cluster& cluster, Metrics& metrics = Metrics::global());

    [[nodiscard]] Result<Position> send(const Message& message, const std::stop_token& stop = {}) const;
    /// Sends them together, and answers in the same order. One that fails does not hold back the next.
    [[nodiscard]] std::vector<Result<Position>> send_all(std::span<const Message> messages,
                                                         const std::stop_token& stop = {},
                                                         Deadline deadline = {}) const;

private:
    struct State;
    explicit Producer(std::shared_ptr<State> state) : state_(std::move(state)) {}

    std::shared_ptr<State> state_;
};

}  // namespace holdfast::kafka
