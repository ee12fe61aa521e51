#pragma once

// A queue's events are a stream, and a position is an entry's id. These throw BadResult.

#include "store/redis/keyspace.hpp"

namespace holdfast::detail::redis {

/// None for the few events that only BullMQ has.
[[nodiscard]] std::optional<Event> read_event(const Value& fields);
[[nodiscard]] std::string last_event_position(Keyspace& keyspace, const std::string& queue);
[[nodiscard]] EventPage read_events(Keyspace& keyspace, const std::string& queue, const std::string& position,
                                    Duration wait);

}  // namespace holdfast::detail::redis
