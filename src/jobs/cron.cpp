#include "jobs/cron.hpp"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::detail {
namespace {

struct CronField {
    std::string_view name;
    unsigned low;
    unsigned high;
    /// Three letters for each value, from `low` on.
    std::string_view words{};
};

constexpr CronField second_field{"second", 0, 59};
constexpr CronField minute_field{"minute", 0, 59};
constexpr CronField hour_field{"hour", 0, 23};
constexpr CronField day_field{"day of the month", 1, 31};
constexpr CronField month_field{"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"};
constexpr CronField weekday_field{"day of the week", 0, 7, "sunmontuewedthufrisat"};

constexpr auto cron_words = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
    {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"},
    {"@daily", "0 0 * * *"},
    {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"},
    {"@minutely", "* * * * *"},
    {"@secondly", "* * * * * *"},
    {"@weekdays", "0 0 * * 1-5"},
    {"@weekends", "0 0 * * 0,6"},
});

auto bad_item(const CronField& field, std::string_view item) {
    return fail(Error::invalid_input(fmt::format("'{}' is not a valid {} ({} to {})", printable(item),
                                                 field.name, field.low, field.high)));
}

Result<unsigned> parse_value(const CronField& field, std::string_view text) {
    if (const auto word = field.words.find(text);
        text.size() == 3 && word != std::string::npos && word % 3 == 0) {
        return field.low + static_cast<unsigned>(word / 3);
    }
    const auto number = parse_number<unsigned>(text);
    return number && *number >= field.low && *number <= field.high ? Result<unsigned>(*number)
                                                                   : bad_item(field, text);
}

/// One of `*`, `5`, `1-5`, each with an optional `/step`.
Result<std::bitset<64>> parse_item(const CronField& field, std::string_view item) {
    const auto parts = split(item, '/');
    const auto ends = split(parts[0], '-');
    const unsigned step = parts.size() == 2 ? parse_number<unsigned>(parts[1]).value_or(0) : 1;
    unsigned first = field.low;
    unsigned last = field.high;
    if (parts[0] != "*" && parts[0] != "?") {
        first = HOLDFAST_TRY(parse_value(field, ends[0]));
        if (ends.size() > 1 || parts.size() == 1) {
            last = HOLDFAST_TRY(parse_value(field, ends.back()));
        }
        // Sunday is both 0 and 7, so a range may end on it.
        last = &field == &weekday_field && last == 0 && first > 0 ? 7 : last;
    }
    if (parts.size() > 2 || ends.size() > 2 || step == 0 || step > field.high + 1 || first > last) {
        return bad_item(field, item);
    }
    std::bitset<64> values;
    for (unsigned value = first; value <= last; value += step) {
        values.set(value);
    }
    return values;
}

Result<std::bitset<64>> parse_field(const CronField& field, std::string_view text) {
    std::bitset<64> values;
    for (const std::string_view item : split(text, ',')) {
        values |= HOLDFAST_TRY(parse_item(field, item));
    }
    return values;
}

bool has(const std::bitset<64>& values, int value) {
    return values.test(static_cast<std::size_t>(value));
}

}  // namespace

Result<Cron> Cron::parse(std::string_view expression, const std::string& time_zone) {
    std::string text = boost::to_lower_copy(std::string(trim(expression)), std::locale::classic());
    std::ranges::replace(text, '\t', ' ');
    const auto* word = std::ranges::find(cron_words, text, [](const auto& entry) { return entry.first; });
    auto fields = split(word == cron_words.end() ? text : word->second, ' ');
    std::erase(fields, "");
    if (fields.size() == 5) {
        fields.insert(fields.begin(), "0");
    }
    if (fields.size() != 6) {
        return fail(Error::invalid_input(
            fmt::format("'{}' is not a cron expression: it takes five fields, or six with seconds first",
                        printable(expression))));
    }
    Cron cron;
    // cctz would take a name that is a path, or "localtime", which differs from worker to worker.
    if (time_zone.empty() || time_zone.starts_with('/') ||
        time_zone.find_first_of(".:") != std::string::npos || time_zone == "localtime" ||
        !cctz::load_time_zone(time_zone, &cron.zone_)) {
        return fail(Error::invalid_input(fmt::format(
            "'{}' is not a known time zone: write it like Europe/Oslo or UTC", printable(time_zone))));
    }
    cron.seconds_ = HOLDFAST_TRY(parse_field(second_field, fields[0]));
    cron.minutes_ = HOLDFAST_TRY(parse_field(minute_field, fields[1]));
    cron.hours_ = HOLDFAST_TRY(parse_field(hour_field, fields[2]));
    cron.months_ = HOLDFAST_TRY(parse_field(month_field, fields[4]));
    HOLDFAST_TRY(cron.parse_days(fields[3], fields[5]));
    return cron;
}

Result<> Cron::parse_days(std::string_view of_month, std::string_view of_week) {
    const auto restricts = [](std::string_view field) { return field != "*" && field != "?"; };
    either_day_ = restricts(of_month) && restricts(of_week);
    for (const std::string_view item : split(of_month, ',')) {
        if (item == "l") {
            last_day_ = true;
        } else {
            days_ |= HOLDFAST_TRY(parse_item(day_field, item));
        }
    }
    for (const std::string_view item : split(of_week, ',')) {
        const auto mark = item.ends_with('l') ? item.size() - 1 : item.find('#');
        if (mark == std::string_view::npos) {
            weekdays_ |= HOLDFAST_TRY(parse_item(weekday_field, item));
            continue;
        }
        const unsigned weekday = HOLDFAST_TRY(parse_value(weekday_field, item.substr(0, mark))) % 7;
        constexpr CronField week_field{"week of the month", 1, 5};
        const unsigned week =
            item.ends_with('l') ? 0 : HOLDFAST_TRY(parse_value(week_field, item.substr(mark + 1)));
        counted_weekdays_.set((7 * week) + weekday);
    }
    weekdays_[0] = weekdays_[0] || weekdays_[7];
    return {};
}

bool Cron::matches(cctz::civil_day day) const {
    const int weekday = (static_cast<int>(cctz::get_weekday(day)) + 1) % 7;
    const int week = (day.day() + 6) / 7;
    const bool by_month = has(days_, day.day()) || (last_day_ && (day + 1).day() == 1);
    const bool by_week = has(weekdays_, weekday) || has(counted_weekdays_, (7 * week) + weekday) ||
                         (has(counted_weekdays_, weekday) && (day + 7).month() != day.month());
    return has(months_, day.month()) && (either_day_ ? by_month || by_week : by_month && by_week);
}

std::optional<cctz::civil_second> Cron::first_match_from(cctz::civil_second time) const {
    // The rarest date, the fifth of some weekday in February, comes within 40 years.
    const auto last_year = time.year() + 41;
    while (time.year() < last_year) {
        if (!matches(cctz::civil_day(time))) {
            time = cctz::civil_day(time) + 1;
        } else if (!has(hours_, time.hour())) {
            time = cctz::civil_hour(time) + 1;
        } else if (!has(minutes_, time.minute())) {
            time = cctz::civil_minute(time) + 1;
        } else if (!has(seconds_, time.second())) {
            ++time;
        } else {
            return time;
        }
    }
    return std::nullopt;
}

std::optional<WallTime> Cron::next_after(WallTime time) const {
    const bool every_hour = hours_.count() == 24;
    auto from = std::chrono::floor<std::chrono::seconds>(time) + std::chrono::seconds{1};
    // Each round searches one stretch of time in which the zone's offset does not change.
    while (true) {
        const cctz::civil_second civil = cctz::convert(from, zone_);
        const auto match = first_match_from(civil);
        if (!match) {
            return std::nullopt;
        }
        const auto candidate = from + std::chrono::seconds{*match - civil};
        cctz::time_zone::civil_transition change;
        // Starting a second early finds a gap that ends exactly at `from`.
        if (!every_hour && zone_.next_transition(from - std::chrono::seconds{1}, &change) &&
            first_match_from(change.from) < change.to && zone_.lookup(change.to).trans <= candidate) {
            return zone_.lookup(change.to).trans;
        }
        if (zone_.next_transition(from, &change) && zone_.lookup(change.to).trans <= candidate) {
            from = zone_.lookup(change.to).trans;
        } else if (!every_hour && zone_.lookup(*match).pre < candidate) {
            from = candidate + std::chrono::seconds{1};
        } else {
            return candidate;
        }
    }
}

}  // namespace holdfast::detail
