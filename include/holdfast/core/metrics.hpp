#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <holdfast/core/per_thread.hpp>

namespace holdfast {

/// A count that only grows. Thread-safe; adding takes no lock and allocates nothing.
class Counter {
public:
    void add(std::uint64_t amount = 1) {
        const unsigned slot = detail::thread_slot();
        detail::add_in_slot(slot, cells_[slot].value, amount);
    }
    [[nodiscard]] std::uint64_t value() const;

private:
    detail::PerThread<std::atomic<std::uint64_t>> cells_;
};

/// How long things took. As cheap as a Counter.
class Histogram {
public:
    /// The buckets' upper bounds, in milliseconds. One more bucket holds the rest.
    static constexpr auto bounds =
        std::to_array<std::int64_t>({1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10'000, 60'000});

    void observe(std::chrono::nanoseconds time) {
        std::size_t bucket = 0;
        while (bucket < bounds.size() && time > std::chrono::milliseconds{bounds[bucket]}) {
            ++bucket;
        }
        const unsigned slot = detail::thread_slot();
        detail::add_in_slot(slot, cells_[slot].value.counts[bucket], 1);
        detail::add_in_slot(slot, cells_[slot].value.nanoseconds, static_cast<std::uint64_t>(time.count()));
    }

    [[nodiscard]] std::uint64_t count_in(std::size_t bucket) const;
    [[nodiscard]] double total_seconds() const;

private:
    struct Cell {
        std::atomic<std::uint64_t> nanoseconds;
        std::array<std::atomic<std::uint64_t>, bounds.size() + 1> counts;
    };
    detail::PerThread<Cell> cells_;
};

using Labels = std::map<std::string, std::string>;

/// A set of metrics, which it writes in Prometheus' text format. Thread-safe.
///
/// The same name and labels give the same series, which lives as long as the set. A name belongs to one kind
/// of metric. Past `max_series` for one name, new series are merged into one whose labels all read "other".
class Metrics {
public:
    static constexpr std::size_t max_series = 2000;

    /// Keeps a gauge's source registered. Once it is destroyed, the source is not called again, and a series
    /// with no source left is gone.
    using Watch = std::shared_ptr<void>;

    Metrics();
    Metrics(const Metrics&) = delete;
    Metrics& operator=(const Metrics&) = delete;
    ~Metrics();

    /// Where Holdfast records unless told otherwise. It outlives everything that uses it.
    [[nodiscard]] static Metrics& global();

    [[nodiscard]] Counter& counter(std::string_view name, std::string_view help, Labels labels = {});
    [[nodiscard]] Histogram& histogram(std::string_view name, std::string_view help, Labels labels = {});
    /// A gauge that is read on demand, from any thread. The sources of one series are summed. `read` must not
    /// call this set. One whose name ends in "_total" is shown as a counter.
    [[nodiscard]] Watch gauge(std::string_view name, std::string_view help, Labels labels,
                              std::function<double()> read);

    /// A counter's or gauge's value, or a histogram's count. Zero if there is no such series.
    [[nodiscard]] double value(std::string_view name, const Labels& labels = {}) const;
    [[nodiscard]] std::string text() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace holdfast
