#include "command/command_template.hpp"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/replace.hpp>

namespace holdfast::command {
namespace {

std::string_view without_extension(std::string_view path) {
    const auto last = path.find_last_of("./");
    return last != std::string_view::npos && path[last] == '.' ? path.substr(0, last) : path;
}

std::string_view file_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

/// As dirname(1).
std::string_view folder_name(std::string_view path) {
    const auto slash = path.rfind('/', path.find_last_not_of('/'));
    if (slash == std::string_view::npos) {
        return ".";
    }
    const auto end = path.find_last_not_of('/', slash);
    return end == std::string_view::npos ? "/" : path.substr(0, end + 1);
}

std::string fill_word(std::string_view word, std::string_view line, std::string_view number) {
    const auto values = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"{}", line},
        {"{.}", without_extension(line)},
        {"{/}", file_name(line)},
        {"{//}", folder_name(line)},
        {"{/.}", without_extension(file_name(line))},
        {"{#}", number},
    });
    std::string filled;
    while (!word.empty()) {
        const auto* found =
            std::ranges::find_if(values, [&](const auto& value) { return word.starts_with(value.first); });
        filled += found == values.end() ? word.substr(0, 1) : found->second;
        word.remove_prefix(found == values.end() ? 1 : found->first.size());
    }
    return filled;
}

}  // namespace

bool has_placeholder(std::string_view word) {
    return fill_word(word, "", "") != word;
}

std::vector<std::string> fill_template(const std::vector<std::string>& words, std::string_view line,
                                       std::uint64_t number) {
    std::vector<std::string> command;
    command.reserve(words.size() + 1);
    for (const std::string& word : words) {
        command.push_back(fill_word(word, line, std::to_string(number)));
    }
    if (std::ranges::none_of(words, has_placeholder)) {
        command.emplace_back(line);
    }
    return command;
}

std::string quote_for_shell(const std::vector<std::string>& words) {
    constexpr std::string_view plain =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
    std::string text;
    for (const std::string& word : words) {
        text += text.empty() ? "" : " ";
        const bool is_plain = !word.empty() && word.find_first_not_of(plain) == std::string::npos;
        text += is_plain ? word : "'" + boost::replace_all_copy(word, "'", R"('\'')") + "'";
    }
    return text;
}

}  // namespace holdfast::command
