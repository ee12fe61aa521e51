#include "core/ascii.hpp"

#include <boost/algorithm/hex.hpp>

namespace holdfast {

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    return lower;
}

std::string hex(std::string_view bytes) {
    std::string text(2 * bytes.size(), '\0');
    boost::algorithm::hex_lower(bytes, text.begin());
    return text;
}

std::string_view without_quotes(std::string_view text) {
    const bool quoted =
        text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
    return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace holdfast
