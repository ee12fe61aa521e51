#include "postgres/verdict.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/text.hpp"

namespace holdfast::postgres {
namespace {

Setback setback_of(const StoredEvent& event, const Error& error, const RelayOptions& options, WallTime now,
                   double random) {
    Setback setback{.event = &event, .attempts = event.attempts, .error = printable(error.message, 1000)};
    const Duration asked = std::min<Duration>(error.retry_after, std::chrono::hours{1});
    if (error.kind == ErrorKind::throttled || error.kind == ErrorKind::refused) {
        // The longer it has waited, the less often it asks.
        setback.wait =
            std::max(asked, std::clamp((now - event.created) / 4, Duration{250}, Duration{30'000}));
        return setback;
    }
    ++setback.attempts;
    const bool is_final = error.kind == ErrorKind::permanent || error.kind == ErrorKind::rejected;
    if (!is_final && setback.attempts < options.attempts) {
        setback.wait = std::max(asked, options.backoff.after(setback.attempts, random));
    }
    return setback;
}

}  // namespace

Judgement judge_deliveries(std::span<const StoredEvent> events, const Deliveries& deliveries,
                           const RelayOptions& options, WallTime now, double random) {
    Judgement verdict;
    std::unordered_set<std::string_view> stopped_keys;
    for (std::size_t index = 0; index < events.size(); ++index) {
        const StoredEvent& event = events[index];
        if (stopped_keys.contains(event.key)) {
            continue;
        }
        if (deliveries[index]) {
            verdict.delivered.push_back(event.row);
            continue;
        }
        if (!event.key.empty()) {
            stopped_keys.insert(event.key);
        }
        if (const Error& error = deliveries[index].error(); error.kind != ErrorKind::cancelled) {
            verdict.setbacks.push_back(setback_of(event, error, options, now, random));
        }
    }
    return verdict;
}

}  // namespace holdfast::postgres
