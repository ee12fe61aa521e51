#include "kafka/lanes.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace holdfast::kafka {

bool Lanes::ready(const Lane& lane, SteadyTime now) const {
    return !held_ && !lane.running && lane.tenure && !lane.tenure->draining &&
           !lane.tenure->waiting.empty() && lane.tenure->waiting.front().due <= now;
}

bool Lanes::filled(const Tenure& tenure, std::size_t parts) const {
    return tenure.waiting.size() * parts >= max_records_ || tenure.bytes * parts >= max_bytes;
}

std::optional<Lanes::Turn> Lanes::take() {
    const Lock lock(mutex_);
    for (; !closed_; work_.wait(mutex_)) {
        const SteadyTime now = Clock::system().steady();
        for (std::size_t seen = 0; seen < lanes_.size(); ++seen) {
            cursor_ = cursor_ == lanes_.end() ? lanes_.begin() : cursor_;
            Lane& lane = (cursor_++)->second;
            if (ready(lane, now)) {
                Tenure& tenure = *lane.tenure;
                Turn turn{.delivery = std::move(tenure.waiting.front()),
                          .stop = tenure.stop.get_token(),
                          .lane = &lane};
                tenure.waiting.pop_front();
                tenure.bytes -= turn.delivery.bytes;
                tenure.in_turn = turn.delivery.offset;
                lane.running = true;
                return turn;
            }
        }
    }
    return std::nullopt;
}

void Lanes::give_back(Turn turn, bool done) {
    const Lock lock(mutex_);
    turn.lane->running = false;
    std::optional<Tenure>& tenure = turn.lane->tenure;
    if (tenure && tenure->in_turn) {
        tenure->in_turn.reset();
        if (done) {
            tenure->next = turn.delivery.offset + 1;
        } else {
            tenure->bytes += turn.delivery.bytes;
            tenure->waiting.push_front(std::move(turn.delivery));
        }
    }
    if (!tenure || tenure->draining || !filled(*tenure, 2)) {
        progress_.notify_one();
    }
}

void Lanes::assign(const Offsets& partitions) {
    const Lock lock(mutex_);
    for (const auto& [partition, offset] : partitions) {
        lanes_[partition].tenure.emplace(Tenure{});
    }
}

bool Lanes::push(const TopicPartition& partition, Delivery delivery, Duration patience) {
    const Lock lock(mutex_);
    Lane& lane = lanes_[partition];
    if (!lane.tenure) {
        return true;
    }
    Tenure& tenure = *lane.tenure;
    tenure.bytes += delivery.bytes;
    tenure.waiting.push_back(std::move(delivery));
    if (tenure.waiting.size() == 1 && !lane.running) {
        work_.notify_one();
    }
    if (filled(tenure, 1)) {
        // A pause throws away what librdkafka has fetched ahead, so a quick handler is worth waiting for.
        const SteadyTime end = Clock::system().steady() + patience;
        while (filled(tenure, 2)) {
            if (!progress_.wait_until(mutex_, end)) {
                tenure.overflowed = true;
                return false;
            }
        }
    }
    return true;
}

Lanes::Pauses Lanes::review(bool hold) {
    const Lock lock(mutex_);
    held_ = hold;
    const SteadyTime now = Clock::system().steady();
    Pauses changes;
    for (auto& [partition, lane] : lanes_) {
        if (ready(lane, now)) {
            work_.notify_one();
        }
        if (lane.tenure) {
            Tenure& tenure = *lane.tenure;
            const bool crowded = filled(tenure, tenure.paused || tenure.overflowed ? 2 : 1);
            const bool pause =
                !tenure.waiting.empty() && (hold || crowded || tenure.waiting.front().due > now);
            tenure.overflowed = false;
            if (std::exchange(tenure.paused, pause) != pause) {
                (pause ? changes.pause : changes.resume)[partition] = 0;
            }
        }
    }
    return changes;
}

void Lanes::drain(const Offsets& partitions, Duration grace) {
    std::vector<std::stop_source> stops;
    {
        const Lock lock(mutex_);
        std::vector<Tenure*> tenures;
        for (auto& [partition, lane] : lanes_) {
            if (lane.tenure && partitions.contains(partition)) {
                lane.tenure->draining = true;
                tenures.push_back(&*lane.tenure);
                stops.push_back(lane.tenure->stop);
            }
        }
        const SteadyTime end = Clock::system().steady() + grace;
        const auto busy = [](const Tenure* tenure) { return tenure->in_turn.has_value(); };
        while (std::ranges::any_of(tenures, busy) && progress_.wait_until(mutex_, end)) {
        }
    }
    // Handlers' callbacks run in this call, so no lock is held.
    for (const std::stop_source& stop : stops) {
        stop.request_stop();
    }
}

Offsets Lanes::remove(const Offsets& partitions) {
    const Lock lock(mutex_);
    Offsets were_paused;
    for (const auto& entry : partitions) {
        const auto tenure = std::exchange(lanes_[entry.first].tenure, std::nullopt);
        if (tenure && tenure->paused) {
            were_paused.insert(entry);
        }
    }
    return were_paused;
}

void Lanes::close() {
    const Lock lock(mutex_);
    closed_ = true;
    work_.notify_all();
}

bool Lanes::idle() const {
    const Lock lock(mutex_);
    return std::ranges::none_of(lanes_, [](const auto& entry) { return entry.second.running; });
}

std::size_t Lanes::paused() const {
    const Lock lock(mutex_);
    return static_cast<std::size_t>(std::ranges::count_if(
        lanes_, [](const auto& entry) { return entry.second.tenure && entry.second.tenure->paused; }));
}

Offsets Lanes::heads() const {
    const Lock lock(mutex_);
    Offsets offsets;
    for (const auto& [partition, lane] : lanes_) {
        if (const auto& tenure = lane.tenure) {
            offsets[partition] =
                tenure->in_turn.value_or(tenure->waiting.empty() ? -1 : tenure->waiting.front().offset);
        }
    }
    return offsets;
}

Offsets Lanes::uncommitted() const {
    const Lock lock(mutex_);
    Offsets offsets;
    for (const auto& [partition, lane] : lanes_) {
        if (lane.tenure && lane.tenure->next && lane.tenure->next != lane.tenure->committed) {
            offsets[partition] = *lane.tenure->next;
        }
    }
    return offsets;
}

void Lanes::mark_committed(const Offsets& offsets) {
    const Lock lock(mutex_);
    for (const auto& [partition, offset] : offsets) {
        if (auto& tenure = lanes_[partition].tenure) {
            tenure->committed = offset;
        }
    }
}

}  // namespace holdfast::kafka
