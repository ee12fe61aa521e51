// Queues, their charts and their schedules.

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/try.hpp"
#include "dashboard/call.hpp"
#include "dashboard/sampler.hpp"
#include "dashboard/words.hpp"

namespace holdfast::dashboard {
namespace {

JsonLine queue_json(const std::string& name, const QueueStatus& status) {
    JsonLine line;
    line.text("name", name).object("counts", detail::counts_json(status));
    line.flag("paused", status.paused)
        .flag("probing", status.probing)
        .number("concurrency", status.concurrency);
    const Duration window = status.rate.max > 0 ? status.rate.window : QueueRate{}.window;
    return line.number("rate", status.rate.max).text("window", format_duration(window));
}

std::uint64_t milliseconds_in(Duration time) {
    return static_cast<std::uint64_t>(time.count());
}

std::string point_json(const Point& point) {
    JsonLine line;
    line.time("at", point.at).number("span", milliseconds_in(point.span));
    line.number("completed", point.completed).number("failed", point.failed);
    line.number("waiting", point.waiting).number("active", point.active).number("delayed", point.delayed);
    line.number("wait", milliseconds_in(point.wait));
    return line.real("run", static_cast<double>(point.run_time.count()) / static_cast<double>(point.runs))
        .str();
}

}  // namespace

Answer get_session(const Call& call) {
    const StoreHealth health = call.sampler.health();
    JsonLine line;
    line.flag("read_only", call.read_only)
        .time("now", Clock::system().wall())
        .time("read_at", health.read_at);
    return line.text("store_error", health.error).number("failed", health.failed);
}

Answer get_queues(const Call& call) {
    std::vector<std::string> queues;
    for (const QueueSummary& queue : call.sampler.queues()) {
        std::vector<std::string> rates(queue.recent.size());
        std::ranges::transform(queue.recent, rates.begin(), [](const Point& point) {
            return fmt::format("{:.4g}", static_cast<double>(point.completed) /
                                             std::chrono::duration<double>(point.span).count());
        });
        JsonLine line = queue_json(queue.name, queue.status);
        line.number("wait", queue.recent.empty() ? 0 : milliseconds_in(queue.recent.back().wait));
        queues.push_back(line.list("recent", rates).text("error", queue.error).str());
    }
    const std::size_t known = call.sampler.names().size();
    return JsonLine()
        .list("queues", queues)
        .number("left_out", known - std::min(known, Sampler::most_queues))
        .time("read_at", call.sampler.health().read_at);
}

Answer get_queue(const Call& call) {
    const Queue queue = HOLDFAST_TRY(call.queue());
    return queue_json(queue.name(), HOLDFAST_TRY(queue.status()));
}

Answer get_charts(const Call& call) {
    const auto* range =
        std::ranges::find(chart_ranges, call.given.find("range").value_or("5m"), &ChartRange::name);
    if (range == chart_ranges.end()) {
        return fail(Error::invalid_input("'range' must be 5m, 1h or 24h"));
    }
    std::vector<std::string> points;
    std::ranges::transform(
        call.sampler.points(call.given.find("queue"), static_cast<std::size_t>(range - chart_ranges.begin())),
        std::back_inserter(points), point_json);
    return JsonLine()
        .number("length", milliseconds_in(range->length))
        .number("step", milliseconds_in(range->step))
        .list("points", points);
}

Answer get_schedules(const Call& call) {
    constexpr std::size_t page_size = 200;
    // A cursor is "QUEUE:ID". A queue's name has no colon.
    const std::string after = call.given.find("after").value_or("");
    const std::string after_queue = after.substr(0, after.find(':'));
    const std::string after_id = after.substr(std::min(after_queue.size() + 1, after.size()));
    const std::vector<std::string> names = call.sampler.names();
    std::vector<std::string> listed;
    const auto page = [&](const std::optional<std::string>& next) {
        return JsonLine().list("schedules", listed).text("next", next);
    };
    std::string last;
    for (auto name = std::ranges::lower_bound(names, after_queue); name != names.end(); ++name) {
        if (!last.empty() && call.budget.expired()) {
            return page(*name + ":");
        }
        last = *name + ":";
        for (Schedule& schedule : HOLDFAST_TRY(call.client.queue(*name).schedules())) {
            if (*name == after_queue && schedule.id <= after_id) {
                continue;
            }
            if (listed.size() == page_size) {
                return page(last);
            }
            last = *name + ":" + schedule.id;
            schedule.job.data = detail::bytes_to_json(beginning(schedule.job.data, preview_bytes));
            listed.push_back(detail::schedule_json(schedule).text("queue", *name).str());
        }
    }
    return page(std::nullopt);
}

Answer pause_queue(const Call& call) {
    const Queue queue = HOLDFAST_TRY(call.queue());
    HOLDFAST_TRY(queue.pause());
    return call.record(fmt::format("paused queue '{}'", queue.name()));
}

Answer resume_queue(const Call& call) {
    const Queue queue = HOLDFAST_TRY(call.queue());
    HOLDFAST_TRY(queue.resume());
    return call.record(fmt::format("resumed queue '{}'", queue.name()));
}

Answer limit_queue(const Call& call) {
    const Queue queue = HOLDFAST_TRY(call.queue());
    const std::uint32_t concurrency = HOLDFAST_TRY(call.given.number("concurrency", 0, limits::concurrency));
    const QueueRate rate{.max = HOLDFAST_TRY(call.given.number("rate", 0, UINT32_MAX)),
                         .window = HOLDFAST_TRY(call.given.duration("window", QueueRate{}.window))};
    HOLDFAST_TRY(queue.set_rate(rate));
    HOLDFAST_TRY(queue.set_concurrency(concurrency));
    return call.record(fmt::format(
        "limits of queue '{}': {} at once, {}", queue.name(),
        concurrency > 0 ? std::to_string(concurrency) : "any number",
        rate.max > 0 ? fmt::format("{}/{}", rate.max, format_duration(rate.window)) : "any rate"));
}

Answer remove_schedule(const Call& call) {
    const Queue queue = HOLDFAST_TRY(call.queue());
    const std::string id = HOLDFAST_TRY(call.given.text("id"));
    HOLDFAST_TRY(queue.remove_schedule(id));
    return call.record(fmt::format("removed schedule '{}' of queue '{}'", id, queue.name()));
}

}  // namespace holdfast::dashboard
