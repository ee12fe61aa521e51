#pragma once

#include <map>
#include <set>

#include "core/mutex.hpp"
#include "postgres/claims.hpp"

namespace holdfast::postgres {

/// How long a relay leaves PostgreSQL, or a destination, alone after so many failures in a row.
[[nodiscard]] Duration relay_pause(std::uint32_t failures);

/// What a relay has learnt of each topic's destination. Thread-safe.
class Destinations {
public:
    /// A batch of `capacity` events is full.
    explicit Destinations(std::uint32_t capacity) : capacity_(capacity) {}

    void note(const std::string& topic, const Result<Deliveries>& deliveries, const Judgement& verdict);
    /// Another relay may have delivered the other topics' events, and then no batch would tell of an outage's
    /// end.
    void forget_all_but(const std::vector<BusyTopic>& busy);

    /// A topic pauses while its destination is away, or turns back whole batches.
    [[nodiscard]] bool is_paused(const std::string& topic);
    /// A topic whose destination gives no verdict on any event that is sent.
    [[nodiscard]] std::optional<std::string> stranded_topic();

private:
    struct Pause {
        std::uint32_t failures = 0;
        Deadline end;
    };

    /// Returns how many pauses the topic has had in a row.
    std::uint32_t adjust_pause(const std::string& topic, const Result<Deliveries>& deliveries,
                               const Judgement& verdict) HOLDFAST_REQUIRES(mutex_);
    void note_reach(const std::string& topic, const Result<Deliveries>& deliveries) HOLDFAST_REQUIRES(mutex_);

    const std::uint32_t capacity_;
    /// Not held while logging: a probe must not wait for stderr.
    Mutex mutex_;
    std::map<std::string, Pause> pauses_ HOLDFAST_GUARDED_BY(mutex_);
    std::set<std::string> stranded_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::postgres
