#include "jobs/json_line.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/text.hpp"
#include "jobs/json_text.hpp"

namespace holdfast::detail {

std::string bytes_to_json(std::string_view bytes) {
    if (is_utf8(bytes)) {
        return quote_json(bytes);
    }
    return R"({"base64":")" + to_base64(bytes) + R"("})";
}

std::string json_or_bytes(std::string_view bytes) {
    return validate_json("", bytes, bytes.size()) ? std::string(trim(bytes)) : bytes_to_json(bytes);
}

JsonLine& JsonLine::member(std::string_view key, std::string_view json) {
    members_.append(members_.empty() ? "" : ",").append(bytes_to_json(key)).append(":").append(json);
    return *this;
}

JsonLine& JsonLine::text(std::string_view key, std::optional<std::string_view> value) {
    return member(key, value ? bytes_to_json(*value) : "null");
}

JsonLine& JsonLine::json(std::string_view key, std::optional<std::string_view> json) {
    std::string line = json ? json_or_bytes(*json) : "null";
    // In JSON a line break can only be white space.
    std::ranges::replace_if(line, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
    return member(key, line);
}

JsonLine& JsonLine::number(std::string_view key, std::uint64_t value) {
    return member(key, std::to_string(value));
}

JsonLine& JsonLine::real(std::string_view key, std::optional<double> value) {
    return member(key, value && std::isfinite(*value) ? fmt::format("{}", *value) : "null");
}

JsonLine& JsonLine::flag(std::string_view key, bool value) {
    return member(key, value ? "true" : "false");
}

JsonLine& JsonLine::time(std::string_view key, std::optional<WallTime> value) {
    return member(key, value ? std::to_string(value->time_since_epoch().count()) : "null");
}

JsonLine& JsonLine::texts(std::string_view key, std::span<const std::string> items) {
    std::vector<std::string> quoted(items.size());
    std::ranges::transform(items, quoted.begin(), bytes_to_json);
    return list(key, quoted);
}

JsonLine& JsonLine::list(std::string_view key, const std::vector<std::string>& items) {
    return member(key, fmt::format("[{}]", fmt::join(items, ",")));
}

}  // namespace holdfast::detail
