#include "store/redis/events.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace holdfast::detail::redis {

std::optional<Event> read_event(const Value& fields) {
    for (int number = 0; number <= static_cast<int>(EventType::drained); ++number) {
        Event event{.type = static_cast<EventType>(number),
                    .job_id = std::string(fields.field("jobId").text())};
        if (fields.field("event").text() == to_string(event.type)) {
            // An entry has at most one of these.
            for (const char* name :
                 {"name", "delay", "data", "returnvalue", "failedReason", "deduplicationId"}) {
                event.detail += fields.field(name).text();
            }
            return event;
        }
    }
    return std::nullopt;
}

namespace {

void take_entries(const Value& entries, EventPage& page) {
    for (std::size_t index = 0; index < entries.size(); ++index) {
        page.position = entries[index][0].text();
        if (auto event = read_event(entries[index][1])) {
            page.events.push_back(*std::move(event));
        }
    }
}

/// Waits for entries after the page's position. It takes them, and returns true, if the reader keeps up: they
/// are few, and the one at its position is still there. That costs Redis far less than a script.
bool follow_closely(Keyspace& keyspace, const std::string& stream, EventPage& page, Duration wait) {
    constexpr std::size_t few = 16;
    const Duration block = std::min(wait, Duration{1000});
    const Reply news =
        keyspace.link.run(keyspace.link.slot_of(stream),
                          {"XREAD", "COUNT", std::to_string(few), "BLOCK", std::to_string(block.count()),
                           "STREAMS", stream, page.position.empty() ? "0" : page.position},
                          block);
    if (news.is_nil() || news[0][1].size() == few || page.position.empty() ||
        keyspace.run_on_key({"XRANGE", stream, page.position, page.position}).size() == 0) {
        return false;
    }
    take_entries(news[0][1], page);
    return true;
}

}  // namespace

std::string last_event_position(Keyspace& keyspace, const std::string& queue) {
    const Reply last =
        keyspace.run_on_key({"XREVRANGE", keyspace.queue_keys(queue) + "events", "+", "-", "COUNT", "1"});
    return last.size() == 0 ? "0-0" : std::string(last[0][0].text());
}

EventPage read_events(Keyspace& keyspace, const std::string& queue, const std::string& position,
                      Duration wait) {
    const auto halves = split(position, '-');
    if (!position.empty() && (halves.size() != 2 || !parse_number<std::int64_t>(halves[0]) ||
                              !parse_number<std::int64_t>(halves[1]))) {
        throw BadResult(Error::invalid_input("that is not a position in this store's events"));
    }
    EventPage page{.position = position};
    if (wait > Duration{} && follow_closely(keyspace, keyspace.queue_keys(queue) + "events", page, wait)) {
        return page;
    }
    for (bool more = true; more && page.events.empty();) {
        QueueCall call(keyspace, "read_events", Effect::reads, queue);
        if (!page.position.empty()) {
            call.request["position"] = page.position;
        }
        const Reply reply = keyspace.link.run(call);
        page.missed = page.missed || reply[0].number() == 1;
        take_entries(reply[1], page);
        more = reply[1].size() > 0;
    }
    if (page.events.empty() && page.missed) {
        // The stream has been deleted, and the position with it.
        page.position = "0-0";
    }
    return page;
}

}  // namespace holdfast::detail::redis
