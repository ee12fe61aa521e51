#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string_view>

#include <holdfast/core/clock.hpp>

namespace holdfast::dashboard {

/// What happened in a queue during the `span` that ended `at`.
struct Point {
    WallTime at{};
    Duration span{};
    std::uint64_t completed = 0;
    std::uint64_t failed = 0;
    /// The attempts that workers reported as ended, and how long they ran in all.
    std::uint64_t runs = 0;
    Duration run_time{};
    /// The longest that a job at the front of a line had been waiting.
    Duration wait{};
    /// At its end.
    std::uint64_t waiting = 0;
    std::uint64_t active = 0;
    std::uint64_t delayed = 0;

    /// Takes in the point that follows it.
    void extend(const Point& later);
    /// Takes in another queue's point for the same time.
    void include(const Point& other);
};

struct ChartRange {
    std::string_view name;
    Duration length;
    Duration step;
};

inline constexpr std::array chart_ranges{
    ChartRange{"5m", std::chrono::minutes{5}, std::chrono::seconds{2}},
    ChartRange{"1h", std::chrono::hours{1}, std::chrono::seconds{30}},
    ChartRange{"24h", std::chrono::hours{24}, std::chrono::minutes{10}},
};

/// A day of points, merged to one for each step of each range. Merging loses no finished job and no peak of
/// the wait.
class Timeline {
public:
    void add(const Point& point);
    /// `range` is an index into `chart_ranges`. Oldest first.
    [[nodiscard]] const std::deque<Point>& points(std::size_t range) const { return ranges_.at(range); }

private:
    std::array<std::deque<Point>, chart_ranges.size()> ranges_;
};

}  // namespace holdfast::dashboard
