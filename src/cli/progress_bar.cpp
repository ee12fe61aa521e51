#include "cli/progress_bar.hpp"

#include <cmath>
#include <deque>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "cli/terminal.hpp"
#include "core/wait.hpp"

namespace holdfast::cli {
namespace {

struct JobCounts {
    std::int64_t done = 0;
    std::int64_t failed = 0;
    std::int64_t left = 0;
};

JobCounts count_jobs(const std::vector<Queue>& queues) {
    JobCounts counts;
    for (const Queue& queue : queues) {
        const QueueStatus status = queue.status().value_or(QueueStatus{});
        const std::uint64_t done = status.count(JobState::completed) + status.count(JobState::failed);
        counts.done += static_cast<std::int64_t>(done);
        counts.failed += static_cast<std::int64_t>(status.count(JobState::failed));
        counts.left += static_cast<std::int64_t>(status.total() - done - status.scheduled);
    }
    return counts;
}

std::function<Tally()> tally_of_jobs(std::vector<Queue> queues, bool count_earlier) {
    return [queues = std::move(queues),
            base = count_earlier ? std::optional(JobCounts{}) : std::nullopt]() mutable {
        const JobCounts now = count_jobs(queues);
        base = base.value_or(now);
        return Tally{
            .done = std::max<std::int64_t>(now.done - base->done, 0),
            .left = now.left,
            .remark = now.failed > base->failed ? fmt::format("{} failed", now.failed - base->failed) : ""};
    };
}

double share_done(const Tally& now) {
    const std::int64_t total = now.done + now.left;
    if (total > 0) {
        return static_cast<double>(now.done) / static_cast<double>(total);
    }
    return now.open_ended ? 0 : 1;
}

std::string describe_progress(const Tally& earlier, const Tally& now) {
    const auto amount = [&](std::int64_t count) {
        return now.in_bytes ? format_size(static_cast<std::uint64_t>(count)) : std::to_string(count);
    };
    std::string text = fmt::format("{}/{}{} {:.0f}%", amount(now.done), amount(now.done + now.left),
                                   now.open_ended ? "+" : "", std::floor(100 * share_done(now)));
    if (!now.remark.empty()) {
        text += "  " + now.remark;
    }
    // Jobs leave `left` whether or not retention keeps them.
    if (const std::int64_t gained = std::max(now.done - earlier.done, earlier.left - now.left); gained > 0) {
        const double rate =
            static_cast<double>(gained) / std::chrono::duration<double>(now.at - earlier.at).count();
        const std::chrono::seconds time_left{std::llround(std::ceil(static_cast<double>(now.left) / rate))};
        text += fmt::format(
            "  {}/s", rate < 10 && !now.in_bytes ? fmt::format("{:.2f}", rate) : amount(std::llround(rate)));
        text += now.open_ended ? "" : fmt::format("  {} left", format_duration(time_left));
    }
    return text;
}

std::string draw_bar(const Tally& earlier, const Tally& now, std::size_t width) {
    const std::string text = describe_progress(earlier, now);
    const std::size_t cells = std::min<std::size_t>(width - std::min(width, text.size() + 4), 30);
    const auto filled = static_cast<std::size_t>(share_done(now) * static_cast<double>(cells));
    return fmt::format("[{:<{}}] {}", std::string(filled, '#'), cells, text).substr(0, width - 1);
}

void keep_drawing(const std::function<Tally()>& take_tally, const std::stop_token& stop) {
    std::deque<Tally> recent{take_tally()};
    while (sleep_unless_stopped(Duration{100}, stop)) {
        const Tally now = take_tally();
        show_status(draw_bar(recent.front(), now, std::max<std::size_t>(status_width(), 1)));
        // The rate is over the last few hundred changes: half a minute of quick jobs, or hours of slow ones.
        if (now.left != recent.back().left) {
            recent.push_back(now);
        }
        if (recent.size() > 300) {
            recent.pop_front();
        }
    }
    show_status("");
}

void keep_telling(const std::function<Tally()>& take_tally, Duration period, const std::stop_token& stop) {
    for (Tally earlier = take_tally(); sleep_unless_stopped(period, stop);) {
        const Tally now = take_tally();
        tell_news(describe_progress(std::exchange(earlier, now), now));
    }
}

}  // namespace

ProgressBar::ProgressBar(std::vector<Queue> queues, bool count_earlier)
    : ProgressBar(tally_of_jobs(std::move(queues), count_earlier), Duration{}) {}

ProgressBar::ProgressBar(std::function<Tally()> take_tally, Duration line_period) {
    if (const bool on_terminal = status_width() > 0; on_terminal || line_period > Duration{}) {
        thread_ = std::jthread([=, take_tally = std::move(take_tally)](const std::stop_token& stop) {
            on_terminal ? keep_drawing(take_tally, stop) : keep_telling(take_tally, line_period, stop);
        });
    }
}

}  // namespace holdfast::cli
