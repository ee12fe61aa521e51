#include "objects/credentials/canonical.hpp"

#include <algorithm>
#include <array>
#include <clocale>
#include <ctime>
#include <map>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/core.h>

namespace holdfast::objects::credentials {

Target::Target(std::string_view url) {
    const std::string_view usual_port = url.starts_with("https:") ? ":443" : ":80";
    if (const auto scheme = url.find("://"); scheme != std::string_view::npos) {
        url.remove_prefix(scheme + 3);
    }
    if (const auto mark = url.find('?'); mark != std::string_view::npos) {
        query = url.substr(mark + 1);
        url = url.substr(0, mark);
    }
    host = url.substr(0, url.find('/'));
    path = host.size() < url.size() ? url.substr(host.size()) : "/";
    if (host.ends_with(usual_port)) {
        host.remove_suffix(usual_port.size());
    }
}

std::string format_query(const Pairs& pairs) {
    std::string query;
    for (const auto& [name, value] : pairs) {
        query +=
            fmt::format("{}{}={}", query.empty() ? "" : "&", encode_component(name), encode_component(value));
    }
    return query;
}

std::string with_query(std::string_view url, std::string_view query) {
    return fmt::format("{}{}{}", url, url.find('?') == std::string_view::npos ? '?' : '&', query);
}

std::string encode_component(std::string_view text) {
    return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string canonical_path(std::string_view path) {
    constexpr auto kept = boost::urls::unreserved_chars + '/';
    return boost::urls::encode(http::percent_decode(path), kept);
}

std::string format_utc(const char* format, WallTime time) {
    // Days and months must be in English, whatever locale the host program has set.
    static const locale_t english = ::newlocale(LC_ALL_MASK, "C", nullptr);
    const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
    std::tm parts{};
    ::gmtime_r(&seconds, &parts);
    std::array<char, 64> text{};
    return {text.data(), ::strftime_l(text.data(), text.size(), format, &parts, english)};
}

Pairs merged(const Pairs& pairs) {
    std::map<std::string_view, std::string> values;
    for (const auto& [name, value] : pairs) {
        if (const auto [place, is_new] = values.try_emplace(name, value); !is_new) {
            place->second += "," + value;
        }
    }
    return {values.begin(), values.end()};
}

void remove_headers(http::Headers& headers, std::initializer_list<std::string_view> names) {
    std::erase_if(headers, [&](const http::Header& header) {
        return std::ranges::any_of(names, [&](std::string_view name) { return header.is(name); });
    });
}

}  // namespace holdfast::objects::credentials
