#pragma once

#include <string>

#include "store/sqlite/database.hpp"
#include "store/sqlite/keys.hpp"

namespace holdfast::detail::sqlite {

/// The events of one queue in one transaction. They are stored as one row, which makes each nearly free.
class EventBatch {
public:
    void add(EventType type, std::string_view job_id = {}, std::string_view detail = {});
    /// Each KiB counts as an event too, so that large results do not make the log large.
    [[nodiscard]] std::int64_t size() const {
        return size_ + static_cast<std::int64_t>(bytes_.size() / 1024);
    }

    /// Stores the batch as `key`, after the queue's `earlier` events, and trims old ones.
    void store(Database& database, Key key, std::int64_t earlier) const;

private:
    /// For each event: its type as one byte, then the job's id and the detail, each as "LENGTH:BYTES".
    std::string bytes_;
    std::int64_t size_ = 0;
};

/// The events in the batches after number `after`; with none, from the oldest.
[[nodiscard]] EventPage read_events(Database& database, QueueId queue, std::optional<std::int64_t> after);

}  // namespace holdfast::detail::sqlite
