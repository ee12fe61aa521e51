#include "objects/credentials/sigv4.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"

namespace holdfast::objects::credentials {
namespace {

constexpr std::string_view sigv4_algorithm = "AWS4-HMAC-SHA256";

std::string amz_date(WallTime time) {
    return format_utc("%Y%m%dT%H%M%SZ", time);
}

std::string single_spaced(std::string_view value) {
    std::string text;
    for (const char byte : trim(value)) {
        if (byte != ' ' && byte != '\t') {
            text += byte;
        } else if (!text.ends_with(' ')) {
            text += ' ';
        }
    }
    return text;
}

std::string canonical_query(std::string_view query) {
    Pairs pairs = parse_query(query);
    // The order is that of the encoded forms.
    std::ranges::sort(pairs, {}, [](const auto& pair) {
        return std::pair(encode_component(pair.first), encode_component(pair.second));
    });
    return format_query(pairs);
}

}  // namespace

/// What is known before the query is complete.
struct SigV4::Draft {
    std::string_view method{};
    std::string date{};
    std::string scope{};
    std::string headers{};
    std::string names{};
};

SigV4::Draft SigV4::draft(const http::Request& request, const Signing& signing, std::string date) const {
    Draft made{.method = request.method, .date = std::move(date)};
    made.scope = fmt::format("{:.8}/{}/{}/aws4_request", made.date, signing.region, service_);
    Pairs headers;
    headers.reserve(request.headers.size() + 1);
    for (const http::Header& header : request.headers) {
        headers.emplace_back(lower_case(header.name), single_spaced(header.value));
    }
    if (!http::find_header(request.headers, "Host")) {
        headers.emplace_back("host", Target(request.url).host);
    }
    for (const auto& [name, value] : merged(headers)) {
        // Proxies change these.
        if (name != "user-agent" && name != "expect" && name != "accept-encoding" && name != "connection") {
            made.headers.append(name).append(":").append(value).append("\n");
            made.names.append(made.names.empty() ? "" : ";").append(name);
        }
    }
    return made;
}

std::string SigV4::key(const std::string& secret, const std::string& scope) {
    const Lock lock(mutex_);
    if (secret != secret_ || scope != scope_) {
        key_ = "AWS4" + secret;
        for (const std::string_view part : split(scope, '/')) {
            key_ = hmac_sha256(key_, part);
        }
        secret_ = secret;
        scope_ = scope;
    }
    return key_;
}

std::string SigV4::signature(const Draft& draft, std::string_view url, const Signing& signing) {
    const Target target(url);
    const std::string request =
        fmt::format("{}\n{}\n{}\n{}\n{}\n{}", draft.method, canonical_path(target.path),
                    canonical_query(target.query), draft.headers, draft.names, signing.payload);
    return hex(hmac_sha256(
        key(signing.credential.secret, draft.scope),
        fmt::format("{}\n{}\n{}\n{}", sigv4_algorithm, draft.date, draft.scope, hex(sha256(request)))));
}

void SigV4::sign(http::Request& request, const Signing& signing) {
    std::string date = amz_date(signing.time);
    remove_headers(request.headers, {"Authorization", "x-amz-date", "x-amz-security-token"});
    request.headers.push_back({"x-amz-date", date});
    if (!signing.credential.token.empty()) {
        request.headers.push_back({"x-amz-security-token", signing.credential.token});
    }
    const Draft made = draft(request, signing, std::move(date));
    request.headers.push_back(
        {"Authorization", fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", sigv4_algorithm,
                                      signing.credential.key_id, made.scope, made.names,
                                      signature(made, request.url, signing))});
}

std::string SigV4::presign(const http::Request& request, const Signing& signing, Duration lifetime) {
    const Draft made = draft(request, signing, amz_date(signing.time));
    Pairs query{{"X-Amz-Algorithm", std::string(sigv4_algorithm)},
                {"X-Amz-Credential", signing.credential.key_id + "/" + made.scope},
                {"X-Amz-Date", made.date},
                {"X-Amz-Expires", std::to_string(std::chrono::ceil<std::chrono::seconds>(lifetime).count())},
                {"X-Amz-SignedHeaders", made.names}};
    if (!signing.credential.token.empty()) {
        query.emplace_back("X-Amz-Security-Token", signing.credential.token);
    }
    const std::string url = with_query(request.url, format_query(query));
    return url + "&X-Amz-Signature=" + signature(made, url, signing);
}

}  // namespace holdfast::objects::credentials
