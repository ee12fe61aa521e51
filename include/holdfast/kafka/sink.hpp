#pragma once

#include <holdfast/core/metrics.hpp>
#include <holdfast/kafka/cluster.hpp>
#include <holdfast/postgres/sink.hpp>

namespace holdfast::kafka {

/// Sends each outbox event to the Kafka topic that it names, under its key, with its payload as the value.
/// The headers are `event-id` (what an inbox deduplicates by) and `event-name`, and if the event has them,
/// `tenant`, `correlation-id` and `traceparent`. An outage uses none of an event's attempts.
[[nodiscard]] Result<std::shared_ptr<postgres::Sink>> outbox_sink(const Cluster& cluster,
                                                                  Metrics& metrics = Metrics::global());

}  // namespace holdfast::kafka
