#include "objects/cloud/text.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include <fmt/core.h>

#include "core/text.hpp"

namespace holdfast::objects {
namespace {

using std::chrono::nanoseconds;
using std::chrono::seconds;

/// Takes a fraction such as ".25" off the start of `text`, if one is there.
nanoseconds take_fraction(std::string_view& text) {
    if (!text.starts_with('.')) {
        return {};
    }
    const std::size_t end = std::min(text.find_first_not_of("0123456789", 1), text.size());
    std::string digits(text.substr(1, end - 1));
    digits.resize(9, '0');
    text.remove_prefix(end);
    return nanoseconds{parse_number<std::int64_t>(digits).value_or(0)};
}

std::optional<FileTime> time_at(std::int64_t whole, nanoseconds fraction) {
    constexpr std::int64_t furthest = 9'000'000'000;
    return whole < -furthest || whole > furthest || (whole == -furthest && fraction < nanoseconds{})
               ? std::nullopt
               : std::optional(FileTime{seconds{whole} + fraction});
}

std::optional<FileTime> parse_seconds(std::string_view text) {
    const auto whole = parse_number<std::int64_t>(text.substr(0, text.find('.')));
    std::string_view rest = text.substr(std::min(text.find('.'), text.size()));
    const nanoseconds fraction = take_fraction(rest);
    return whole && rest.empty() ? time_at(*whole, text.starts_with('-') ? -fraction : fraction)
                                 : std::nullopt;
}

std::optional<FileTime> parse_rfc3339(const std::string& text) {
    std::tm parts{};
    const char* end = ::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
    std::string_view zone = end == nullptr ? "" : end;
    const nanoseconds fraction = take_fraction(zone);
    std::tm offset{};
    end = ::strptime(zone.begin(), "%z", &offset);
    return end == zone.end() ? time_at(::timegm(&parts) - offset.tm_gmtoff, fraction) : std::nullopt;
}

/// "Sun, 06 Nov 1994 08:49:37 GMT". The month is found here, as `strptime` would look for the locale's.
std::optional<FileTime> parse_http_date(const std::string& text) {
    constexpr std::string_view months = "JanFebMarAprMayJunJulAugSepOctNovDec";
    const std::size_t month = text.size() == 29 ? months.find(text.substr(8, 3)) : std::string_view::npos;
    if (month == std::string_view::npos) {
        return std::nullopt;
    }
    return parse_rfc3339(fmt::format("{}-{}-{}T{}Z", text.substr(12, 4), (month / 3) + 1, text.substr(5, 2),
                                     text.substr(17, 8)));
}

}  // namespace

std::string encode_path(std::string_view path) {
    std::string encoded;
    for (const std::string_view part : split(path, '/')) {
        encoded.append("/").append(encode_component(part));
    }
    return encoded;
}

std::string unquoted(std::string_view etag) {
    const bool quoted = etag.size() >= 2 && etag.starts_with('"') && etag.ends_with('"');
    return std::string(quoted ? etag.substr(1, etag.size() - 2) : etag);
}

std::optional<FileTime> parse_time(std::string_view text) {
    if (text.ends_with(" GMT")) {
        return parse_http_date(std::string(text));
    }
    return text.find('T') != std::string_view::npos ? parse_rfc3339(std::string(text)) : parse_seconds(text);
}

std::string seconds_text(FileTime time) {
    const nanoseconds size = std::chrono::abs(time.time_since_epoch());
    return fmt::format("{}{}.{:09}", time < FileTime{} ? "-" : "", size / seconds{1},
                       (size % seconds{1}).count());
}

std::string rfc3339_text(FileTime time) {
    const auto whole = std::chrono::floor<seconds>(time);
    return fmt::format("{}.{:09}Z", credentials::format_utc("%Y-%m-%dT%H:%M:%S", whole),
                       (time - whole).count());
}

std::string_view media_type_of(std::string_view key) {
    // Fixed, and not the machine's own list, so that all machines of one copy agree.
    constexpr auto types = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"avif", "image/avif"},       {"css", "text/css"},         {"csv", "text/csv"},
        {"gif", "image/gif"},         {"gz", "application/gzip"},  {"htm", "text/html"},
        {"html", "text/html"},        {"ico", "image/x-icon"},     {"jpeg", "image/jpeg"},
        {"jpg", "image/jpeg"},        {"js", "text/javascript"},   {"json", "application/json"},
        {"md", "text/markdown"},      {"mjs", "text/javascript"},  {"mov", "video/quicktime"},
        {"mp3", "audio/mpeg"},        {"mp4", "video/mp4"},        {"ogg", "audio/ogg"},
        {"pdf", "application/pdf"},   {"png", "image/png"},        {"svg", "image/svg+xml"},
        {"tar", "application/x-tar"}, {"txt", "text/plain"},       {"wasm", "application/wasm"},
        {"wav", "audio/wav"},         {"webm", "video/webm"},      {"webp", "image/webp"},
        {"woff", "font/woff"},        {"woff2", "font/woff2"},     {"xml", "application/xml"},
        {"yaml", "application/yaml"}, {"yml", "application/yaml"}, {"zip", "application/zip"},
    });
    const std::size_t dot = key.rfind('.');
    const std::string ending = dot == std::string_view::npos ? "" : lower_case(key.substr(dot + 1));
    const auto* found = std::ranges::find(types, ending, [](const auto& type) { return type.first; });
    return found == types.end() ? "application/octet-stream" : found->second;
}

}  // namespace holdfast::objects
