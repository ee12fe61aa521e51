#include "objects/credentials/azure_signature.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "objects/credentials/canonical.hpp"

namespace holdfast::objects::credentials {
namespace {

/// Azure sorts names as a dictionary does: hyphens do not count, and "_" goes before the digits.
bool azure_sorts_before(std::string_view left, std::string_view right) {
    const auto take_rank = [](std::string_view& name) {
        name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
        if (name.empty()) {
            return 0;
        }
        const int letter = static_cast<unsigned char>(name.front());
        name.remove_prefix(1);
        return letter == '_' ? 1 : letter;
    };
    while (true) {
        const int first = take_rank(left);
        const int second = take_rank(right);
        if (first != second || first == 0) {
            return first < second;
        }
    }
}

}  // namespace

std::string shared_key_text(const http::Request& request, std::string_view account) {
    std::string text = request.method + "\n";
    const auto add_headers = [&](std::initializer_list<std::string_view> names) {
        for (const std::string_view name : names) {
            text.append(trim(http::find_header(request.headers, name).value_or(""))).append("\n");
        }
    };
    add_headers({"Content-Encoding", "Content-Language"});
    const std::uint64_t size = request.source ? request.source_size.value_or(0) : request.body.size();
    text.append(size == 0 ? "" : std::to_string(size)).append("\n");
    add_headers({"Content-MD5", "Content-Type", "Date", "If-Modified-Since", "If-Match", "If-None-Match",
                 "If-Unmodified-Since", "Range"});

    Pairs headers;
    for (const http::Header& header : request.headers) {
        if (std::string name = lower_case(header.name); name.starts_with("x-ms-")) {
            headers.emplace_back(std::move(name), trim(header.value));
        }
    }
    headers = merged(headers);
    std::ranges::sort(headers, azure_sorts_before, &Pairs::value_type::first);
    for (const auto& [name, value] : headers) {
        text.append(name).append(":").append(value).append("\n");
    }

    const Target target(request.url);
    text.append("/").append(account).append(target.path);
    Pairs query = parse_query(target.query);
    for (auto& [name, value] : query) {
        name = lower_case(name);
    }
    std::ranges::sort(query);
    for (const auto& [name, value] : merged(query)) {
        text.append("\n").append(name).append(":").append(value);
    }
    return text;
}

std::string read_only_sas(std::string_view account, std::string_view key, std::string_view path,
                          WallTime expiry) {
    const std::string version = "2020-12-06";
    const std::string end = format_utc("%Y-%m-%dT%H:%M:%SZ", expiry);
    // The empty lines are the fields that it leaves out: a start, a policy, addresses, headers to reply with.
    const std::string text =
        fmt::format("r\n\n{}\n/blob/{}{}\n\n\n\n{}\nb\n\n\n\n\n\n\n", end, account, path, version);
    return format_query(
        {{"sv", version}, {"sr", "b"}, {"sp", "r"}, {"se", end}, {"sig", to_base64(hmac_sha256(key, text))}});
}

}  // namespace holdfast::objects::credentials
