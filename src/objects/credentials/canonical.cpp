#include "objects/credentials/canonical.hpp"

#include <algorithm>
#include <array>
#include <clocale>
#include <ctime>
#include <map>
#include <memory>
#include <stdexcept>

#include <boost/algorithm/hex.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/core.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "core/text.hpp"
#include "http/url.hpp"

namespace holdfast::objects::credentials {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void expect_hashed(bool worked) {
    if (!worked) {
        throw std::runtime_error("OpenSSL cannot compute SHA-256");
    }
}

/// Each thread keeps its own: OpenSSL's one-call functions look the algorithm up under a lock every time,
/// which costs more than the hash.
struct Hashers {
    Hashers() {
        std::string name = "SHA256";
        const std::array settings{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, name.data(), 0),
                                  OSSL_PARAM_construct_end()};
        expect_hashed(sha && digest && mac && EVP_MAC_CTX_set_params(mac.get(), settings.data()) == 1);
    }

    static Hashers& of_this_thread() {
        thread_local Hashers hashers;
        return hashers;
    }

    Owned<EVP_MD> sha{EVP_MD_fetch(nullptr, "SHA256", nullptr), EVP_MD_free};
    Owned<EVP_MD_CTX> digest{EVP_MD_CTX_new(), EVP_MD_CTX_free};
    Owned<EVP_MAC> hmac{EVP_MAC_fetch(nullptr, "HMAC", nullptr), EVP_MAC_free};
    Owned<EVP_MAC_CTX> mac{hmac ? EVP_MAC_CTX_new(hmac.get()) : nullptr, EVP_MAC_CTX_free};
};

const unsigned char* as_bytes(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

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

Pairs parse_query(std::string_view query) {
    Pairs pairs;
    for (const std::string_view part : split(query, '&')) {
        if (!part.empty()) {
            const std::string_view name = part.substr(0, part.find('='));
            pairs.emplace_back(http::percent_decode(name),
                               http::percent_decode(part.substr(std::min(name.size() + 1, part.size()))));
        }
    }
    return pairs;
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

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    return lower;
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

std::string sha256(std::string_view bytes) {
    const Hashers& hashers = Hashers::of_this_thread();
    EVP_MD_CTX* context = hashers.digest.get();
    std::string hash(SHA256_DIGEST_LENGTH, '\0');
    expect_hashed(EVP_DigestInit_ex2(context, hashers.sha.get(), nullptr) == 1 &&
                  EVP_DigestUpdate(context, bytes.data(), bytes.size()) == 1 &&
                  EVP_DigestFinal_ex(context, reinterpret_cast<unsigned char*>(hash.data()), nullptr) == 1);
    return hash;
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
    EVP_MAC_CTX* context = Hashers::of_this_thread().mac.get();
    std::string hash(SHA256_DIGEST_LENGTH, '\0');
    std::size_t size = 0;
    expect_hashed(EVP_MAC_init(context, as_bytes(key), key.size(), nullptr) == 1 &&
                  EVP_MAC_update(context, as_bytes(bytes), bytes.size()) == 1 &&
                  EVP_MAC_final(context, reinterpret_cast<unsigned char*>(hash.data()), &size, hash.size()) ==
                      1);
    return hash;
}

std::string hex(std::string_view bytes) {
    std::string text(2 * bytes.size(), '\0');
    boost::algorithm::hex_lower(bytes, text.begin());
    return text;
}

}  // namespace holdfast::objects::credentials
