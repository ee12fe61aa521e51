#include "dashboard/parameters.hpp"

#include <algorithm>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include <holdfast/core/units.hpp>

#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::dashboard {
namespace {

tl::unexpected<Error> bad_parameter(std::string_view name, std::string_view fault) {
    return fail(Error::invalid_input(fmt::format("'{}' {}", printable(name), fault)));
}

Result<std::string> scalar_text(std::string_view name, const boost::json::value& value) {
    if (value.is_structured() || value.is_null()) {
        return bad_parameter(name, "must be a string, a number, true or false");
    }
    return value.is_string() ? std::string(value.get_string()) : boost::json::serialize(value);
}

}  // namespace

Result<Parameters> Parameters::read(const http::Incoming& request, std::string_view known) {
    Parameters given;
    const auto query = request.parameters();
    if (request.method != "POST") {
        given.values_.insert(query.begin(), query.end());
    } else if (query.empty()) {
        HOLDFAST_TRY(given.read_body(request.body));
    } else {
        return bad_parameter(query.front().first, "belongs in the JSON body of a POST, not in its query");
    }
    const auto names = split(known, ' ');
    const auto check_names = [&](const auto& entries) -> Result<> {
        for (const auto& entry : entries) {
            if (std::ranges::find(names, entry.first) == names.end()) {
                return bad_parameter(entry.first, fmt::format("is not a parameter here; it takes: {}",
                                                              known.empty() ? "none" : known));
            }
        }
        return {};
    };
    HOLDFAST_TRY(check_names(given.values_));
    HOLDFAST_TRY(check_names(given.lists_));
    return given;
}

Result<> Parameters::read_body(std::string_view body) {
    boost::json::error_code error;
    const boost::json::value parsed = boost::json::parse(without_byte_order_mark(body), error);
    if (!parsed.is_object()) {
        return fail(
            Error::invalid_input("the body must be a JSON object" + (error ? ": " + error.message() : "")));
    }
    for (const auto& member : parsed.get_object()) {
        const std::string name(member.key());
        if (name == "ids" && member.value().is_array()) {
            for (const boost::json::value& item : member.value().get_array()) {
                lists_[name].push_back(HOLDFAST_TRY(scalar_text(name, item)));
            }
        } else {
            values_[name] = HOLDFAST_TRY(scalar_text(name, member.value()));
        }
    }
    return {};
}

std::optional<std::string> Parameters::find(const std::string& name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? std::nullopt : std::optional(found->second);
}

Result<std::string> Parameters::text(const std::string& name) const {
    auto value = find(name);
    return value ? Result<std::string>(*std::move(value)) : bad_parameter(name, "is missing");
}

Result<std::vector<std::string>> Parameters::texts(const std::string& name, std::size_t most) const {
    const auto found = lists_.find(name);
    if (found == lists_.end() || found->second.size() > most) {
        return bad_parameter(name, fmt::format("must be an array of 1 to {} strings", most));
    }
    return found->second;
}

Result<std::uint32_t> Parameters::number(const std::string& name, std::uint32_t least, std::uint32_t most,
                                         std::optional<std::uint32_t> fallback) const {
    if (fallback && !find(name)) {
        return *fallback;
    }
    const auto value = parse_number<std::uint32_t>(HOLDFAST_TRY(text(name)));
    if (!value || *value < least || *value > most) {
        return bad_parameter(name, fmt::format("must be a whole number from {} to {}", least, most));
    }
    return *value;
}

Result<std::optional<std::uint32_t>> Parameters::number_or_off(const std::string& name, std::uint32_t least,
                                                               std::uint32_t most) const {
    return find(name) == "off" ? std::nullopt : std::optional(HOLDFAST_TRY(number(name, least, most)));
}

Result<Duration> Parameters::duration(const std::string& name, Duration fallback) const {
    const auto value = find(name);
    return value ? parse_duration(*value).map_error([&](const Error& error) { return error.within(name); })
                 : fallback;
}

Result<bool> Parameters::flag(const std::string& name) const {
    const std::string value = find(name).value_or("false");
    return value == "true" || value == "false" ? Result<bool>(value == "true")
                                               : bad_parameter(name, "must be true or false");
}

std::string Parameters::summary() const {
    std::vector<std::string> parts;
    parts.reserve(values_.size());
    for (const auto& [name, value] : values_) {
        parts.push_back(fmt::format("{}={}", name, printable(value)));
    }
    for (const auto& [name, items] : lists_) {
        parts.push_back(fmt::format("{}={}", name, printable(fmt::to_string(fmt::join(items, ",")), 600)));
    }
    return fmt::to_string(fmt::join(parts, " "));
}

}  // namespace holdfast::dashboard
