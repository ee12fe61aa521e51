#include <algorithm>

#include <boost/beast/core/string.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/grammar/lut_chars.hpp>
#include <curl/curl.h>
#include <fmt/core.h>

#include <holdfast/core/units.hpp>
#include <holdfast/http/message.hpp>

#include "core/text.hpp"
#include "http/syntax.hpp"

namespace holdfast::http {
namespace {

constexpr bool is_visible(char byte) {
    return byte > ' ' && byte < '\x7f';
}

std::optional<WallTime> parse_date(std::optional<std::string_view> text) {
    const std::time_t time = text ? curl_getdate(std::string(*text).c_str(), nullptr) : -1;
    return time < 0 ? std::nullopt : std::optional(WallTime{std::chrono::seconds{time}});
}

}  // namespace

bool Header::is(std::string_view other) const {
    return boost::beast::iequals(name, other);
}

bool is_token(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, is_visible) &&
           text.find_first_of(R"("(),/:;<=>?@[\]{})") == std::string_view::npos;
}

std::string_view status_phrase(int status) {
    return boost::beast::http::obsolete_reason(
        boost::beast::http::int_to_status(static_cast<unsigned>(status)));
}

std::optional<std::string_view> find_header(const Headers& headers, std::string_view name) {
    const auto found = std::ranges::find_if(headers, [&](const Header& header) { return header.is(name); });
    return found == headers.end() ? std::nullopt : std::optional<std::string_view>(found->value);
}

Result<> validate_headers(const Headers& headers) {
    const auto is_control = [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7f; };
    for (const Header& header : headers) {
        if (!is_token(header.name)) {
            return fail(
                Error::invalid_input(fmt::format("'{}' is not a header name", printable(header.name))));
        }
        if (std::ranges::any_of(header.value, is_control)) {
            return fail(
                Error::invalid_input(fmt::format("the header {} holds a control character", header.name)));
        }
    }
    return {};
}

std::string header_text(std::string_view text) {
    constexpr boost::urls::grammar::lut_chars kept([](char byte) { return is_visible(byte) && byte != '%'; });
    return boost::urls::encode(text, kept);
}

std::optional<Duration> retry_after(const Headers& headers, WallTime now) {
    const std::string_view text = trim(find_header(headers, "Retry-After").value_or(""));
    if (!text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos) {
        const auto seconds = parse_number<std::uint32_t>(text);
        return seconds ? std::min<Duration>(std::chrono::seconds{*seconds}, max_duration) : max_duration;
    }
    const auto date = parse_date(text);
    if (!date) {
        return std::nullopt;
    }
    return std::clamp(*date - parse_date(find_header(headers, "Date")).value_or(now), Duration{},
                      max_duration);
}

}  // namespace holdfast::http
