#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace holdfast::command {

/// Whether `word` holds one of {}, {.}, {/}, {//}, {/.} and {#}.
[[nodiscard]] bool has_placeholder(std::string_view word);

/// The command for input line number `number`. If no word has a placeholder, the line is a last word. What a
/// line holds is never taken for a placeholder.
[[nodiscard]] std::vector<std::string> fill_template(const std::vector<std::string>& words,
                                                     std::string_view line, std::uint64_t number);

/// The words as a POSIX shell would need them.
[[nodiscard]] std::string quote_for_shell(const std::vector<std::string>& words);

}  // namespace holdfast::command
