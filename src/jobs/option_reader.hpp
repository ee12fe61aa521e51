#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include <boost/json/value.hpp>

#include <holdfast/core/units.hpp>

namespace holdfast::detail {

/// Reads the members of an object. One that is missing or of another type reads as its default.
class OptionReader {
public:
    explicit OptionReader(const boost::json::value* value) : value_(value) {}

    OptionReader operator[](std::string_view key) const {
        return OptionReader(is_object() ? value_->get_object().if_contains(key) : nullptr);
    }
    bool exists() const { return value_ != nullptr; }
    bool is_object() const { return value_ != nullptr && value_->is_object(); }
    bool is_number() const { return value_ != nullptr && value_->is_number(); }
    bool is_bool() const { return value_ != nullptr && value_->is_bool(); }
    bool is_negative() const { return is_number() && value_->to_number<double>() < 0; }

    bool flag() const { return is_bool() && value_->get_bool(); }
    std::string text() const {
        return value_ != nullptr && value_->is_string() ? value_->get_string().c_str() : "";
    }
    double number(double most) const {
        return is_number() ? std::clamp(value_->to_number<double>(), 0.0, most) : 0;
    }
    std::uint32_t count(std::uint32_t most = std::numeric_limits<std::uint32_t>::max()) const {
        return static_cast<std::uint32_t>(number(most));
    }
    std::optional<Duration> duration(double unit = 1) const {
        const double most = static_cast<double>(max_duration.count()) / unit;
        return is_number() ? std::optional(Duration{std::llround(number(most) * unit)}) : std::nullopt;
    }

private:
    const boost::json::value* value_;
};

}  // namespace holdfast::detail
