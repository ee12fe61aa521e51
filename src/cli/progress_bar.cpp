#include "cli/progress_bar.hpp"

#include <cmath>
#include <deque>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "cli/terminal.hpp"
#include "core/wait.hpp"

namespace holdfast::cli {
namespace {

/// Signed, since retention may remove jobs that were counted at the start.
struct Tally {
    std::int64_t done = 0;
    std::int64_t failed = 0;
    std::int64_t left = 0;
    SteadyTime at = std::chrono::steady_clock::now();
};

Tally take_tally(const std::vector<Queue>& queues) {
    Tally tally;
    for (const Queue& queue : queues) {
        const QueueStatus status = queue.status().value_or(QueueStatus{});
        const std::uint64_t done = status.count(JobState::completed) + status.count(JobState::failed);
        tally.done += static_cast<std::int64_t>(done);
        tally.failed += static_cast<std::int64_t>(status.count(JobState::failed));
        tally.left += static_cast<std::int64_t>(status.total() - done - status.scheduled);
    }
    return tally;
}

std::string draw_bar(const Tally& base, const Tally& earlier, const Tally& now, std::size_t width) {
    const std::int64_t done = std::max<std::int64_t>(now.done - base.done, 0);
    const std::int64_t total = done + now.left;
    const double share = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 1;
    std::string text = fmt::format(" {}/{} {:.0f}%", done, total, std::floor(100 * share));
    if (now.failed > base.failed) {
        text += fmt::format("  {} failed", now.failed - base.failed);
    }
    // Jobs leave `left` whether or not retention keeps them.
    if (const std::int64_t gained = std::max(now.done - earlier.done, earlier.left - now.left); gained > 0) {
        const double rate =
            static_cast<double>(gained) / std::chrono::duration<double>(now.at - earlier.at).count();
        const std::chrono::seconds time_left{std::llround(std::ceil(static_cast<double>(now.left) / rate))};
        text += fmt::format("  {:.{}f}/s  {} left", rate, rate < 10 ? 2 : 0, format_duration(time_left));
    }
    const std::size_t cells = std::min<std::size_t>(width - std::min(width, text.size() + 3), 30);
    const auto filled = static_cast<std::size_t>(share * static_cast<double>(cells));
    return fmt::format("[{:<{}}]{}", std::string(filled, '#'), cells, text).substr(0, width - 1);
}

void keep_drawing(const std::vector<Queue>& queues, bool count_earlier, const std::stop_token& stop) {
    std::deque<Tally> recent{take_tally(queues)};
    const Tally base = count_earlier ? Tally{} : recent.front();
    while (sleep_unless_stopped(Duration{100}, stop)) {
        const Tally now = take_tally(queues);
        show_status(draw_bar(base, recent.front(), now, std::max<std::size_t>(status_width(), 1)));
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

}  // namespace

ProgressBar::ProgressBar(std::vector<Queue> queues, bool count_earlier) {
    if (status_width() > 0) {
        thread_ = std::jthread([queues = std::move(queues), count_earlier](const std::stop_token& stop) {
            keep_drawing(queues, count_earlier, stop);
        });
    }
}

}  // namespace holdfast::cli
