#include "store/sqlite/event_log.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "jobs/new_job.hpp"

namespace holdfast::detail::sqlite {
namespace {

constexpr std::int64_t events_kept = 10'500;
constexpr std::int64_t trim_every = 1024;

void append_field(std::string& bytes, std::string_view field) {
    const fmt::format_int length(field.size());
    bytes.append(length.data(), length.size()).append(1, ':').append(field);
}

std::string take_field(std::string_view& bytes) {
    const auto colon = bytes.find(':');
    const auto length = parse_number<std::size_t>(bytes.substr(0, colon));
    if (colon == std::string_view::npos || !length || *length >= bytes.size() - colon) {
        throw BadResult(Error::permanent("the store's events are damaged"));
    }
    std::string field(bytes.substr(colon + 1, *length));
    bytes.remove_prefix(colon + 1 + *length);
    return field;
}

}  // namespace

void EventBatch::add(EventType type, std::string_view job_id, std::string_view detail) {
    bytes_ += static_cast<char>(type);
    append_field(bytes_, job_id);
    append_field(bytes_, detail);
    ++size_;
}

void EventBatch::store(Database& database, Key key, std::int64_t earlier) const {
    const std::int64_t total = earlier + size();
    database.execute("INSERT INTO events VALUES (?, ?, ?)", key, total, Bytes{bytes_});
    if (total / trim_every != earlier / trim_every) {
        database.execute(
            "DELETE FROM events WHERE key >= ?1"
            " AND key < (SELECT key FROM events WHERE key >= ?1 AND total > ?2 ORDER BY key LIMIT 1)",
            key_of(queue_of(key), 0), total - events_kept);
    }
}

EventPage read_events(Database& database, QueueId queue, std::optional<std::int64_t> after) {
    EventPage page{.position = std::to_string(after.value_or(0))};
    Rows rows = database.query("SELECT key, bytes FROM events WHERE key > ? AND key <= ? ORDER BY key",
                               key_of(queue, after.value_or(0)), key_of(queue, last_number));
    Key key = 0;
    std::string batch;
    for (std::size_t read = 0; page.events.size() < 1000 && read < bytes_per_call && rows.next(key, batch);
         read += batch.size()) {
        page.missed = page.missed || (page.events.empty() && after && number_of(key) != *after + 1);
        page.position = std::to_string(number_of(key));
        for (std::string_view bytes = batch; !bytes.empty();) {
            Event& event = page.events.emplace_back(Event{.type = static_cast<EventType>(bytes.front())});
            bytes.remove_prefix(1);
            event.job_id = take_field(bytes);
            event.detail = take_field(bytes);
        }
    }
    return page;
}

}  // namespace holdfast::detail::sqlite
