#include "jobs/pace.hpp"

#include <fmt/core.h>

#include <holdfast/core/units.hpp>
#include <holdfast/policy/aimd.hpp>

#include "core/stored_time.hpp"
#include "core/text.hpp"
#include "jobs/tenant_json.hpp"
#include "jobs/tenant_limits.hpp"

namespace holdfast::detail {
namespace {

/// For the policy, whose nanoseconds end in the year 2262.
std::chrono::nanoseconds nanoseconds_of(WallTime time) {
    return std::clamp<Duration>(time.time_since_epoch(), {}, std::chrono::years{250});
}

/// What `Pace::memo` holds.
struct Memo {
    WallTime decreased_at{};
    WallTime window_began{};
    bool in_storm = false;
    /// The limit at which the last storm began, and the last one that went a window without.
    std::uint32_t stormy = 0;
    std::uint32_t clean = 0;

    static Memo parse(std::string_view text) {
        auto words = split(text, ' ');
        words.resize(5);
        const auto time = [](std::string_view word) {
            return stored_time(Duration{parse_number<std::int64_t>(word).value_or(0)});
        };
        return {.decreased_at = time(words[0]),
                .window_began = time(words[1]),
                .in_storm = words[2] == "1",
                .stormy = parse_number<std::uint32_t>(words[3]).value_or(0),
                .clean = parse_number<std::uint32_t>(words[4]).value_or(0)};
    }

    [[nodiscard]] std::string text() const {
        return fmt::format("{} {} {:d} {} {}", decreased_at.time_since_epoch().count(),
                           window_began.time_since_epoch().count(), in_storm, stormy, clean);
    }
};

/// One tenant's limit, as a report moves it.
class PaceReview {
public:
    PaceReview(const PaceReport& report, const Tier& limits)
        : rule_(limits.adaptive),
          now_(report.now),
          in_use_(rule_.of == Adaptation::Of::rate ? report.started : report.active),
          ceiling_(ceiling_of(limits) > 0 ? ceiling_of(limits) : highest_tenant_limit),
          limit_(report.pace.limit > 0 ? std::min(report.pace.limit, ceiling_) : ceiling_),
          memo_(Memo::parse(report.pace.memo)) {}

    void completed(WallTime started) {
        memo_.in_storm = memo_.in_storm && started <= memo_.decreased_at;
        const std::uint32_t before = limit_;
        step(started, false);
        memo_.clean = limit_ > before ? std::max(memo_.clean, before) : memo_.clean;
    }

    void throttled(WallTime started) {
        if (started <= memo_.decreased_at || (memo_.in_storm && now_ < memo_.decreased_at + rule_.hold)) {
            step(memo_.decreased_at, true);
            return;
        }
        if (limit_ == highest_tenant_limit) {
            // There is no ceiling to start from. A rate that was seen only for a moment says too little.
            limit_ = std::max(in_use_, rule_.of == Adaptation::Of::rate ? 2 * rule_.increase : 1);
        }
        // While nothing completes, the service is down, and the limit says nothing about its quota.
        memo_.stormy = memo_.in_storm ? memo_.stormy : limit_;
        memo_.in_storm = true;
        memo_.clean = memo_.clean < limit_ ? memo_.clean : 0;
        step(started, true);
    }

    [[nodiscard]] Pace pace() const {
        if (limit_ == ceiling_) {
            return {.memo = memo_.text()};
        }
        WallTime due = std::max(memo_.decreased_at + rule_.hold, memo_.window_began + options().window);
        due = due > now_ ? due : now_ + std::min(rule_.window, Duration{1000});
        return {
            .limit = limit_, .review_at = memo_.in_storm ? memo_.decreased_at : due, .memo = memo_.text()};
    }

private:
    [[nodiscard]] policy::AimdOptions options() const {
        policy::AimdOptions options{.decrease = rule_.decrease,
                                    .increase = rule_.increase,
                                    .window = rule_.window,
                                    .hold = rule_.hold};
        const std::uint32_t stormy = memo_.stormy;
        if (!rule_.remember || limit_ > stormy + (stormy / 10)) {
            return options;
        }
        const std::uint32_t safe = std::min(memo_.clean, stormy - (stormy / 12));
        if (limit_ < safe) {
            options.increase = safe - limit_;
        } else if (limit_ + (stormy / 6) + 1 < stormy) {
            options.increase = (stormy - limit_) / 2;
        } else {
            // Half a percent in each window.
            options.increase = std::max(stormy / 200, 1U);
            options.window = std::min(rule_.window * 200 / std::clamp(stormy, 1U, 200U), max_duration);
        }
        return options;
    }

    void step(WallTime started, bool overloaded) {
        const policy::AimdState next =
            policy::aimd_step(options(), {.min = std::min(rule_.floor, ceiling_), .max = ceiling_},
                              {.limit = limit_,
                               .decreased_at = nanoseconds_of(memo_.decreased_at),
                               .window_began = nanoseconds_of(memo_.window_began)},
                              {.started = nanoseconds_of(started),
                               .ended = nanoseconds_of(now_),
                               .overloaded = overloaded,
                               .in_use = in_use_});
        limit_ = next.limit;
        memo_.decreased_at = WallTime{std::chrono::floor<Duration>(next.decreased_at)};
        memo_.window_began = WallTime{std::chrono::floor<Duration>(next.window_began)};
    }

    Adaptation rule_;
    WallTime now_;
    std::uint32_t in_use_;
    std::uint32_t ceiling_;
    std::uint32_t limit_;
    Memo memo_;
};

}  // namespace

std::optional<PaceWrite> review_pace(const PaceReport& report) {
    const Tier limits = with_settings(decode_tier(report.tier), decode_settings(report.settings));
    PaceWrite write{.tenant = report.tenant, .read_memo = report.pace.memo};
    if (limits.adaptive.of != Adaptation::Of::nothing) {
        PaceReview review(report, limits);
        if (report.completed) {
            review.completed(*report.completed);
        }
        if (report.throttled) {
            review.throttled(*report.throttled);
        }
        write.pace = review.pace();
    }
    return write.pace == report.pace ? std::nullopt : std::optional(std::move(write));
}

}  // namespace holdfast::detail
