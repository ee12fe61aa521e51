#include "http/url.hpp"

#include <memory>

#include <curl/curl.h>
#include <fmt/core.h>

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

}  // namespace holdfast::http
