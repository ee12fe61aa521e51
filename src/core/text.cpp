#include "core/text.hpp"

#include <cstdlib>

#include <boost/beast/core/detail/base64.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/core.h>

namespace holdfast {
namespace {

namespace base64 = boost::beast::detail::base64;
namespace utf = boost::locale::utf;

/// Takes one character off the front of `bytes`. Where there is none, it takes one byte and returns nothing.
std::optional<utf::code_point> take_character(std::string_view& bytes) {
    const char* next = bytes.begin();
    const utf::code_point character = utf::utf_traits<char>::decode(next, bytes.end());
    const bool valid = character != utf::illegal && character != utf::incomplete;
    bytes.remove_prefix(valid ? static_cast<std::size_t>(next - bytes.begin()) : 1);
    return valid ? std::optional(character) : std::nullopt;
}

bool is_control(utf::code_point character) {
    return character < 0x20 || (character >= 0x7f && character < 0xa0);
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
    return pieces;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view spaces = " \t\r\n";
    const auto first = text.find_first_not_of(spaces);
    return first == std::string_view::npos ? ""
                                           : text.substr(first, text.find_last_not_of(spaces) + 1 - first);
}

bool is_utf8(std::string_view bytes) {
    // With no way out of it, this loop is vectorized.
    unsigned char bits = 0;
    for (const char byte : bytes) {
        bits |= static_cast<unsigned char>(byte);
    }
    while (bits >= 0x80 && !bytes.empty()) {
        if (!take_character(bytes)) {
            return false;
        }
    }
    return true;
}

std::string to_utf8(std::string_view bytes) {
    return boost::locale::conv::utf_to_utf<char>(bytes.begin(), bytes.end());
}

std::string printable(std::string_view bytes, std::size_t max_length) {
    std::string text;
    for (std::size_t length = 0; !bytes.empty(); ++length) {
        if (length == max_length) {
            return text + "…";
        }
        const std::string_view before = bytes;
        const auto character = take_character(bytes);
        const std::string_view taken = before.substr(0, before.size() - bytes.size());
        if (character && !is_control(*character)) {
            text += taken;
        } else if (taken == "\n") {
            text += "\\n";
        } else {
            for (const char byte : taken) {
                text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
            }
        }
    }
    return text;
}

std::string to_base64(std::string_view bytes) {
    std::string text(base64::encoded_size(bytes.size()), '\0');
    base64::encode(text.data(), bytes.data(), bytes.size());
    return text;
}

std::string from_base64(std::string_view text) {
    std::string bytes(text.size(), '\0');
    bytes.resize(base64::decode(bytes.data(), text.data(), text.size()).first);
    return bytes;
}

std::optional<std::string> environment_variable(const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Holdfast never changes its own
    return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace holdfast
