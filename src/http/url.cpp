#include "http/url.hpp"

#include <algorithm>
#include <memory>

#include <curl/curl.h>
#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::http {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

Result<Url> parse_url(const std::string& text) {
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
    const CURLUcode code =
        text.find('\0') != std::string::npos
            ? CURLUE_MALFORMED_INPUT
            : curl_url_set(url.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME);
    if (code != CURLUE_OK) {
        return fail(Error::invalid_input(
            fmt::format("not a URL like http://host:port/path ({})", curl_url_strerror(code))));
    }
    const auto part = [&](CURLUPart which) {
        char* value = nullptr;
        curl_url_get(url.get(), which, &value, 0);
        return std::string(value == nullptr ? "" : CurlText(value, curl_free).get());
    };
    return Url{part(CURLUPART_SCHEME), part(CURLUPART_HOST), part(CURLUPART_PORT), part(CURLUPART_PATH)};
}

Result<Url> parse_http_url(const std::string& text) {
    Url url = HOLDFAST_TRY(parse_url(text));
    if (url.scheme != "http" && url.scheme != "https") {
        return fail(
            Error::invalid_input(fmt::format("the URL's scheme is '{}', not http or https", url.scheme)));
    }
    return url;
}

std::string percent_decode(std::string_view text) {
    int length = 0;
    const CurlText decoded(curl_easy_unescape(nullptr, std::string(text).c_str(), 0, &length), curl_free);
    return {decoded.get(), static_cast<std::size_t>(length)};
}

std::vector<std::pair<std::string, std::string>> parse_query(std::string_view query) {
    std::vector<std::pair<std::string, std::string>> pairs;
    for (const std::string_view part : split(query, '&')) {
        if (!part.empty()) {
            const std::string_view name = part.substr(0, part.find('='));
            pairs.emplace_back(percent_decode(name),
                               percent_decode(part.substr(std::min(name.size() + 1, part.size()))));
        }
    }
    return pairs;
}

}  // namespace holdfast::http
