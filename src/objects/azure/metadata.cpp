#include "objects/azure/metadata.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "http/syntax.hpp"
#include "http/url.hpp"
#include "objects/bytes.hpp"

namespace holdfast::objects {
namespace {

constexpr std::string_view escaped_name_prefix = "hf_";

bool is_lower_or_digit(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
}

}  // namespace

std::string to_azure_name(std::string_view name) {
    if (!name.empty() && (name.front() < '0' || name.front() > '9') &&
        std::ranges::all_of(name, [](char letter) { return is_lower_or_digit(letter) || letter == '_'; })) {
        return std::string(name);
    }
    std::string escaped(escaped_name_prefix);
    for (const char letter : name) {
        escaped += is_lower_or_digit(letter) ? std::string(1, letter) : "_" + hex({&letter, 1});
    }
    return escaped;
}

std::string from_azure_name(std::string_view name) {
    if (name.starts_with(escaped_name_prefix)) {
        std::string escaped(name.substr(escaped_name_prefix.size()));
        std::ranges::replace(escaped, '_', '%');
        if (std::string plain = http::percent_decode(escaped);
            http::is_token(plain) && to_azure_name(plain) == name) {
            return plain;
        }
    }
    return std::string(name);
}

std::string to_azure_value(std::string_view value) {
    const bool plain = std::ranges::all_of(value, [](char byte) { return byte >= ' ' && byte <= '~'; });
    return plain ? std::string(value) : "=?UTF-8?B?" + to_base64(value) + "?=";
}

}  // namespace holdfast::objects
