#pragma once

// What the statements on the outbox share.

#include <holdfast/postgres/outbox.hpp>

namespace holdfast::postgres {

/// Goes first in each transaction. The table is empty one moment and huge the next, so its statistics mislead
/// the planner.
[[nodiscard]] Statement use_outbox_indexes();

/// Defines `STATE_topics (topic)` for a WITH RECURSIVE: the topics that have rows in that state, and a null.
/// It takes one step through an index for each.
[[nodiscard]] std::string topics_in_state(std::string_view state);

/// Reads the events that `selection`, all that follows FROM, chooses. `payload` is the expression for it.
[[nodiscard]] Result<std::vector<StoredEvent>> read_events(const Pool& pool, std::string_view payload,
                                                           const Statement& selection,
                                                           const Deadline& deadline);

}  // namespace holdfast::postgres
