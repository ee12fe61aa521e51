#include "dashboard/sampler.hpp"

#include <algorithm>
#include <functional>

#include <holdfast/core/units.hpp>

#include "core/wait.hpp"

namespace holdfast::dashboard {
namespace {

/// Repeats `work`, and rests after each time for `interval`, or for twenty times as long as it took. The rest
/// has a limit, since a store that is away also takes long.
std::jthread repeating(Duration interval, Duration longest_rest, std::function<bool()> work) {
    return std::jthread([=, work = std::move(work)](const std::stop_token& stop) {
        for (Duration rest = interval; sleep_unless_stopped(rest, stop);) {
            const SteadyTime start = Clock::system().steady();
            const bool answered = work();
            const auto took = std::chrono::round<Duration>(Clock::system().steady() - start);
            rest = answered ? std::max(std::min(20 * took, longest_rest), interval) : interval;
        }
    });
}

}  // namespace

Sampler::Sampler(Client client, Duration interval) : client_(client), reader_(std::move(client)) {
    discover();
    sample();
    discoverer_ = repeating(interval, std::chrono::seconds{30}, [this] { return discover(); });
    sampler_ = repeating(interval, std::chrono::seconds{3}, [this] { return sample(); });
}

bool Sampler::discover() {
    const SteadyTime start = Clock::system().steady();
    auto names = client_.queues();
    const Lock lock(mutex_);
    // An outage is for `sample` to report, which also sees its end sooner.
    const bool broken = !names && names.error().kind == ErrorKind::permanent;
    listing_error_ = broken ? std::optional(names.error().message) : std::nullopt;
    if (!names) {
        return false;
    }
    std::ranges::sort(*names);
    std::erase_if(watched_,
                  [&](const auto& entry) { return !std::ranges::binary_search(*names, entry.first); });
    for (const std::string& name : *names) {
        if (watched_.size() < most_queues && !watched_.contains(name)) {
            // All that a new queue has done, it has done since the last listing.
            const bool is_new = listed_at_ && !std::ranges::binary_search(names_, name);
            watched_[name].last = is_new ? std::optional(Reading{.taken = *listed_at_}) : std::nullopt;
        }
    }
    names_ = *std::move(names);
    listed_at_ = start;
    return true;
}

bool Sampler::sample() {
    std::vector<std::string> names;
    {
        const Lock lock(mutex_);
        for (const auto& entry : watched_) {
            names.push_back(entry.first);
        }
    }
    const auto round = reader_.read(names);
    const Lock lock(mutex_);
    if (round) {
        keep(*round);
    } else {
        health_.error = round.error().message;
    }
    return round.has_value();
}

void Sampler::keep(const Round& round) {
    health_ = {.read_at = Clock::system().wall()};
    Point all{.at = *health_.read_at};
    for (auto& [name, queue] : watched_) {
        const auto read = round.queues.find(name);
        if (read == round.queues.end()) {
            continue;
        }
        const Result<Reading>& reading = read->second;
        queue.error = reading ? std::nullopt : std::optional(reading.error().message);
        if (!reading) {
            continue;
        }
        Point point = reading->since(queue.last.value_or(*reading));
        point.at = all.at;
        if (const auto runs = round.runs.find(name); runs != round.runs.end()) {
            point.runs = runs->second.count;
            point.run_time = runs->second.time;
        }
        queue.timeline.add(point);
        queue.last = *reading;
        all.include(point);
        health_.failed += reading->status.count(JobState::failed);
    }
    const SteadyTime now = Clock::system().steady();
    all.span = std::max(std::chrono::round<Duration>(now - sampled_at_.value_or(now)), Duration{1});
    sampled_at_ = now;
    all_.add(all);
}

std::vector<std::string> Sampler::names() const {
    const Lock lock(mutex_);
    return names_;
}

std::vector<QueueSummary> Sampler::queues() const {
    const Lock lock(mutex_);
    std::vector<QueueSummary> all;
    for (const auto& [name, queue] : watched_) {
        const std::deque<Point>& points = queue.timeline.points(0);
        if (!points.empty() || queue.error) {
            all.push_back({name,
                           queue.last.value_or(Reading{}).status,
                           queue.error,
                           {points.end() - std::min<std::ptrdiff_t>(std::ssize(points), 30), points.end()}});
        }
    }
    return all;
}

std::vector<Point> Sampler::points(const std::optional<std::string>& queue, std::size_t range) const {
    const Lock lock(mutex_);
    if (queue && !watched_.contains(*queue)) {
        return {};
    }
    const std::deque<Point>& points = (queue ? watched_.at(*queue).timeline : all_).points(range);
    return {points.begin(), points.end()};
}

StoreHealth Sampler::health() const {
    constexpr Duration patience = std::chrono::seconds{3};
    const Lock lock(mutex_);
    StoreHealth health = health_;
    // A call to a store that is away fails only after the client's timeout.
    if (!health.error && reader_.silence() > patience) {
        health.error = "a call has taken over " + format_duration(patience);
    }
    health.error = health.error ? health.error : listing_error_;
    return health;
}

}  // namespace holdfast::dashboard
