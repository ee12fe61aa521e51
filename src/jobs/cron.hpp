#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include <holdfast/core/result.hpp>

namespace holdfast::detail {

/// A cron expression in a time zone.
///
/// When clocks change, a rule with a fixed hour runs once: at the end of a gap that skips its time, or at the
/// first of two equal times. A rule for every hour keeps running at its usual spacing.
class Cron {
public:
    [[nodiscard]] static Result<Cron> parse(std::string_view expression, const std::string& time_zone);

    /// The first time that matches after `time`; none if no date ever does.
    [[nodiscard]] std::optional<WallTime> next_after(WallTime time) const;

private:
    using Values = std::bitset<64>;

    [[nodiscard]] Result<> parse_days(std::string_view of_month, std::string_view of_week);
    [[nodiscard]] bool matches(cctz::civil_day day) const;
    [[nodiscard]] std::optional<cctz::civil_second> first_match_from(cctz::civil_second time) const;

    cctz::time_zone zone_;
    Values seconds_, minutes_, hours_, days_, months_, weekdays_;
    bool last_day_ = false;
    /// Bit 7 × N + weekday: the Nth such weekday of the month, where N = 0 is the last.
    Values counted_weekdays_;
    /// Both day fields are restricted, so a day needs to match only one.
    bool either_day_ = false;
};

}  // namespace holdfast::detail
