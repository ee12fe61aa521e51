#include "dashboard/words.hpp"

#include <algorithm>
#include <array>

#include "core/ascii.hpp"
#include "core/text.hpp"

namespace holdfast::dashboard {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view word_characters =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-.";

bool varies_by_job(std::string_view word, std::string_view previous) {
    constexpr auto before_codes = std::to_array<std::string_view>(
        {"code", "errno", "error", "exit", "http", "signal", "smtp", "sqlstate", "status"});
    const auto first_digit = word.find_first_of(digits);
    if (first_digit == std::string_view::npos) {
        return false;
    }
    const bool is_short = word.size() <= 6 && word.find_first_of("_-.") == std::string_view::npos;
    return !is_short ||
           (first_digit == 0 && std::ranges::find(before_codes, lower_case(previous)) == before_codes.end());
}

std::string without_numbers(std::string_view text) {
    std::string masked;
    std::string_view previous;
    while (!text.empty()) {
        std::string_view word = text.substr(0, text.find_first_not_of(word_characters));
        word = word.substr(0, word.find_last_not_of('.') + 1);
        if (word.empty()) {
            masked += text.front();
            text.remove_prefix(1);
            continue;
        }
        masked += varies_by_job(word, previous) ? "#" : word;
        previous = word;
        text.remove_prefix(word.size());
    }
    return masked;
}

}  // namespace

std::string_view beginning(std::string_view text, std::size_t bytes) {
    while (bytes > 0 && bytes < text.size() && (static_cast<unsigned char>(text[bytes]) & 0xc0) == 0x80) {
        --bytes;
    }
    return text.substr(0, bytes);
}

std::string reason_of(std::string_view error) {
    constexpr std::size_t end_bytes = 200;
    std::string reason = without_numbers(trim(error));
    if (reason.size() > 2 * end_bytes) {
        const std::size_t head = beginning(reason, end_bytes).size();
        reason.replace(head, beginning(reason, reason.size() - end_bytes).size() - head, " … ");
    }
    return to_utf8(reason);
}

}  // namespace holdfast::dashboard
