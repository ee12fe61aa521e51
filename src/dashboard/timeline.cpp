#include "dashboard/timeline.hpp"

#include <algorithm>

namespace holdfast::dashboard {

void Point::include(const Point& other) {
    completed += other.completed;
    failed += other.failed;
    runs += other.runs;
    run_time += other.run_time;
    wait = std::max(wait, other.wait);
    waiting += other.waiting;
    active += other.active;
    delayed += other.delayed;
}

void Point::extend(const Point& later) {
    waiting = active = delayed = 0;
    include(later);
    at = later.at;
    span += later.span;
}

void Timeline::add(const Point& point) {
    for (std::size_t index = 0; index < chart_ranges.size(); ++index) {
        const ChartRange& range = chart_ranges.at(index);
        std::deque<Point>& points = ranges_.at(index);
        const auto step_of = [&](const Point& one) { return one.at.time_since_epoch() / range.step; };
        // A clock that was set back adds to the last point, so that they stay in order.
        if (!points.empty() && step_of(point) <= step_of(points.back())) {
            const WallTime latest = std::max(points.back().at, point.at);
            points.back().extend(point);
            points.back().at = latest;
        } else {
            points.push_back(point);
        }
        while (points.front().at <= point.at - range.length) {
            points.pop_front();
        }
    }
}

}  // namespace holdfast::dashboard
