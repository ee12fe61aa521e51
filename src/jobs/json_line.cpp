#include "jobs/json_line.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/text.hpp"
#include "jobs/json_text.hpp"

namespace holdfast::detail {
namespace {

void append_bytes(std::string& json, std::string_view bytes) {
    const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; };
    if (std::ranges::all_of(bytes, is_plain)) {
        json += '"';
        json += bytes;
        json += '"';
    } else {
        json += is_utf8(bytes) ? quote_json(bytes) : R"({"base64":")" + to_base64(bytes) + R"("})";
    }
}

}  // namespace

std::string bytes_to_json(std::string_view bytes) {
    std::string json;
    append_bytes(json, bytes);
    return json;
}

std::string json_or_bytes(std::string_view bytes) {
    return validate_json("", bytes, bytes.size()) ? std::string(trim(bytes)) : bytes_to_json(bytes);
}

JsonLine& JsonLine::member(std::string_view key, std::string_view json) {
    if (!members_.empty()) {
        members_ += ',';
    }
    append_bytes(members_, key);
    members_ += ':';
    members_ += json;
    return *this;
}

JsonLine& JsonLine::text(std::string_view key, std::optional<std::string_view> value) {
    member(key, value ? "" : "null");
    if (value) {
        append_bytes(members_, *value);
    }
    return *this;
}

JsonLine& JsonLine::json(std::string_view key, std::optional<std::string_view> json) {
    if (!json || !validate_json("", *json, json->size())) {
        return text(key, json);
    }
    const std::size_t start = members_.size();
    member(key, trim(*json));
    // In JSON a line break can only be white space.
    for (const char line_break : {'\n', '\r'}) {
        for (auto at = members_.find(line_break, start); at != std::string::npos;
             at = members_.find(line_break, at)) {
            members_[at] = ' ';
        }
    }
    return *this;
}

std::string JsonLine::str() const {
    std::string line;
    line.reserve(members_.size() + 2);
    line.append("{").append(members_).append("}");
    return line;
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
