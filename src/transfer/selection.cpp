#include "transfer/selection.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "core/text.hpp"

namespace holdfast::transfer {

bool matches(std::string_view pattern, std::string_view key) {
    const bool anchored = pattern.starts_with('/') || pattern.starts_with("./");
    pattern.remove_prefix(anchored ? pattern.find('/') + 1 : 0);
    const bool folders_only = pattern.ends_with('/');
    pattern.remove_suffix(folders_only ? 1 : 0);

    const std::vector<std::string_view> names = split(key, '/');
    // Whether the pattern so far can end just before each name, or after the last.
    std::vector<char> reached(names.size() + 1, anchored ? 0 : 1);
    reached.front() = 1;
    for (const std::string_view part : split(pattern, '/')) {
        if (part.starts_with("**")) {
            std::fill(std::ranges::find(reached, 1), reached.end(), 1);
        }
        if (part == "**") {
            continue;
        }
        const std::string glob(part);
        for (std::size_t at = names.size(); at > 0; --at) {
            reached[at] =
                reached[at - 1] && ::fnmatch(glob.c_str(), std::string(names[at - 1]).c_str(), 0) == 0 ? 1
                                                                                                       : 0;
        }
        reached.front() = 0;
    }
    const auto end = reached.end() - (folders_only || pattern.ends_with("/**") ? 1 : 0);
    return std::find(reached.begin(), end, 1) != end;
}

bool excludes(const Selection& selection, std::string_view key) {
    return std::ranges::any_of(selection.exclude,
                               [&](const std::string& pattern) { return matches(pattern, key); });
}

bool selects(const Selection& selection, std::string_view key) {
    const auto fits = [&](const std::string& pattern) { return matches(pattern, key); };
    return (selection.include.empty() || std::ranges::any_of(selection.include, fits)) &&
           !excludes(selection, key);
}

std::string_view take_key(std::string_view& list) {
    const std::size_t end = std::min(list.find_first_of("\r\n"), list.size());
    std::string_view key = without_byte_order_mark(list.substr(0, end));
    list.remove_prefix(std::min(end + 1, list.size()));
    key.remove_prefix(key.starts_with("./") ? 2 : 0);
    key.remove_prefix(key.starts_with('/') ? 1 : 0);
    return trim(key).empty() ? std::string_view() : key;
}

}  // namespace holdfast::transfer
