#pragma once

#include <deque>
#include <optional>
#include <stop_token>

#include <holdfast/kafka/message.hpp>

#include "core/mutex.hpp"
#include "kafka/offsets.hpp"

namespace holdfast::kafka {

/// A record that has been fetched and is not yet done.
struct Delivery {
    Record record{};
    /// In the partition that it was fetched from, which may be a side topic's.
    std::int64_t offset = 0;
    std::size_t bytes = 0;
    SteadyTime due{};
    std::uint32_t postponements = 0;
    /// Set once the handler has had its say, until the cluster acknowledges this copy.
    std::optional<Message> hand_off{};
};

/// The deliveries of each assigned partition, between the thread that polls and those that handle. A
/// partition's deliveries are done strictly in turn, so its offset never passes one that is not. Thread-safe;
/// no I/O.
class Lanes {
    struct Lane;

public:
    static constexpr std::size_t max_bytes = 4U << 20U;

    /// The right to work on a partition's first delivery.
    struct Turn {
        Delivery delivery;
        std::stop_token stop;
        Lane* lane;
    };
    struct Pauses {
        Offsets pause{};
        Offsets resume{};
    };

    explicit Lanes(std::size_t max_records) : max_records_(max_records) {}

    /// Waits for a delivery that is due. None after `close`.
    [[nodiscard]] std::optional<Turn> take();
    /// The delivery is done, or else stays first in its lane. A turn from before a `remove` changes nothing.
    void give_back(Turn turn, bool done);

    void assign(const Offsets& partitions);
    /// False if the lane is full, and `patience` was not enough for its handler to make room.
    [[nodiscard]] bool push(const TopicPartition& partition, Delivery delivery, Duration patience);
    /// Wakes handlers for what has become due, and says what must change in the fetching. While `hold`, no
    /// turn is given.
    [[nodiscard]] Pauses review(bool hold);

    /// Gives no more turns in these partitions, waits up to `grace` for those under way, and stops the rest.
    void drain(const Offsets& partitions, Duration grace);
    /// Forgets their deliveries, and returns those that were paused.
    [[nodiscard]] Offsets remove(const Offsets& partitions);
    void close();

    [[nodiscard]] bool idle() const;
    [[nodiscard]] std::size_t paused() const;
    /// Each assigned partition, with the offset of its first unfinished delivery, or -1.
    [[nodiscard]] Offsets heads() const;
    [[nodiscard]] Offsets uncommitted() const;
    void mark_committed(const Offsets& offsets);

private:
    /// What a member knows of a partition for as long as it is assigned.
    struct Tenure {
        std::deque<Delivery> waiting{};
        std::size_t bytes = 0;
        std::stop_source stop{};
        std::optional<std::int64_t> in_turn{};
        std::optional<std::int64_t> next{};
        std::optional<std::int64_t> committed{};
        bool overflowed = false;
        bool paused = false;
        bool draining = false;
    };
    struct Lane {
        std::optional<Tenure> tenure;
        /// It outlasts the tenure, so a partition that comes back waits for a handler that is still running.
        bool running = false;
    };

    [[nodiscard]] bool ready(const Lane& lane, SteadyTime now) const HOLDFAST_REQUIRES(mutex_);
    /// Whether it holds at least one part in `parts` of what it may.
    [[nodiscard]] bool filled(const Tenure& tenure, std::size_t parts) const;

    const std::size_t max_records_;
    mutable Mutex mutex_;
    Condition work_;
    Condition progress_;
    std::map<TopicPartition, Lane> lanes_ HOLDFAST_GUARDED_BY(mutex_);
    /// Where the search for work goes on, so that every partition has its turn.
    std::map<TopicPartition, Lane>::iterator cursor_ HOLDFAST_GUARDED_BY(mutex_) = lanes_.end();
    bool held_ HOLDFAST_GUARDED_BY(mutex_) = false;
    bool closed_ HOLDFAST_GUARDED_BY(mutex_) = false;
};

}  // namespace holdfast::kafka
