// How the values of settings are read.

#include <algorithm>

#include <fmt/format.h>

#include <holdfast/core/units.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "policy/yaml_reader.hpp"

namespace holdfast::policy {
namespace {

template <class T>
Result<> assign_parsed(const Setting& setting, T& target, std::optional<T> parsed, std::string_view text,
                       std::string_view expected) {
    if (!parsed) {
        return fail(setting.error(fmt::format("'{}' is not {}", printable(text), expected)));
    }
    target = *parsed;
    return {};
}

}  // namespace

Result<std::string> Setting::scalar() const {
    if (!node_->IsScalar()) {
        return fail(error(node_->IsNull() ? "a value is missing" : "expected a single value here"));
    }
    HOLDFAST_TRY(spend(0, node_->Scalar().size()));
    return node_->Scalar();
}

Result<> Setting::read(std::string& text) const {
    text = HOLDFAST_TRY(scalar());
    return {};
}

Result<> Setting::read(bool& flag) const {
    const std::string text = HOLDFAST_TRY(scalar());
    bool parsed = false;
    const bool valid = YAML::convert<bool>::decode(*node_, parsed);
    return assign_parsed(*this, flag, valid ? std::optional(parsed) : std::nullopt, text, "true or false");
}

Result<> Setting::read(std::uint32_t& count) const {
    const std::string text = HOLDFAST_TRY(scalar());
    return assign_parsed(*this, count, parse_number<std::uint32_t>(text), text,
                         "a whole number from 0 to 4294967295");
}

Result<> Setting::read(double& number) const {
    const std::string text = HOLDFAST_TRY(scalar());
    return assign_parsed(*this, number, parse_number<double>(text), text,
                         "a plain number, such as 50 or 0.5");
}

Result<> Setting::read(Duration& duration) const {
    const std::string text = HOLDFAST_TRY(scalar());
    const auto parsed = text.starts_with('P') ? parse_iso_duration(text) : parse_duration(text);
    return placed(parsed.map([&](Duration value) { duration = value; }));
}

Result<> Setting::read(std::vector<double>& numbers) const {
    if (!node_->IsSequence() || node_->size() > 1000) {
        return fail(error("expected a short list, such as [100, 50]"));
    }
    numbers.clear();
    for (const YAML::Node& item : *node_) {
        HOLDFAST_TRY(child(key_, item, item).read(numbers.emplace_back()));
    }
    return {};
}

Result<std::size_t> Setting::choice(std::span<const std::string_view> names) const {
    const std::string text = HOLDFAST_TRY(scalar());
    const auto found = std::ranges::find(names, text);
    if (found == names.end()) {
        return fail(error(fmt::format("'{}' is not one of {}; did you mean '{}'?", printable(text),
                                      fmt::join(names, ", "), nearest_name(text, names))));
    }
    return static_cast<std::size_t>(found - names.begin());
}

}  // namespace holdfast::policy
