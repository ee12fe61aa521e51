#include "postgres/destinations.hpp"

#include <algorithm>

#include <holdfast/core/log.hpp>

#include "core/random.hpp"

namespace holdfast::postgres {

Duration relay_pause(std::uint32_t failures) {
    constexpr Backoff backoff{.kind = Backoff::Kind::exponential,
                              .delay = Duration{100},
                              .jitter = 0.5,
                              .cap = std::chrono::seconds{2}};
    return backoff.after(failures, random_fraction());
}

void Destinations::note(const std::string& topic, const Result<Deliveries>& deliveries,
                        const Judgement& verdict) {
    std::uint32_t pauses = 0;
    {
        const Lock lock(mutex_);
        pauses = adjust_pause(topic, deliveries, verdict);
        note_reach(topic, deliveries);
    }
    if (!deliveries) {
        log(pauses % 50 == 1 ? LogLevel::warning : LogLevel::debug,
            "the relay is waiting for its destination",
            {{"topic", topic}, {"error", deliveries.error().message}});
    }
}

std::uint32_t Destinations::adjust_pause(const std::string& topic, const Result<Deliveries>& deliveries,
                                         const Judgement& verdict) {
    const bool is_turned_back = deliveries && (deliveries->size() == capacity_ || verdict.setbacks.empty()) &&
                                verdict.delivered.empty() &&
                                std::ranges::none_of(verdict.setbacks, &Setback::used_attempt);
    if (deliveries && !is_turned_back) {
        pauses_.erase(topic);
        return 0;
    }
    Pause& pause = pauses_[topic];
    pause.end = Deadline::after(relay_pause(++pause.failures));
    return pause.failures;
}

void Destinations::note_reach(const std::string& topic, const Result<Deliveries>& deliveries) {
    const auto is_tried = [](const Result<>& one) { return one || one.error().kind != ErrorKind::cancelled; };
    const auto is_answered = [&](const Result<>& one) {
        return one || (is_tried(one) && one.error().kind != ErrorKind::refused &&
                       one.error().kind != ErrorKind::unknown_outcome);
    };
    if (deliveries && std::ranges::any_of(*deliveries, is_answered)) {
        stranded_.erase(topic);
    } else if (!deliveries || std::ranges::any_of(*deliveries, is_tried)) {
        stranded_.insert(topic);
    }
}

void Destinations::forget_all_but(const std::vector<BusyTopic>& busy) {
    const auto is_idle = [&](const std::string& topic) {
        return std::ranges::find(busy, topic, &BusyTopic::name) == busy.end();
    };
    const Lock lock(mutex_);
    std::erase_if(stranded_, is_idle);
    std::erase_if(pauses_,
                  [&](const auto& pause) { return pause.second.end.expired() && is_idle(pause.first); });
}

bool Destinations::is_paused(const std::string& topic) {
    const Lock lock(mutex_);
    const auto pause = pauses_.find(topic);
    return pause != pauses_.end() && !pause->second.end.expired();
}

std::optional<std::string> Destinations::stranded_topic() {
    const Lock lock(mutex_);
    return stranded_.empty() ? std::nullopt : std::optional(*stranded_.begin());
}

}  // namespace holdfast::postgres
