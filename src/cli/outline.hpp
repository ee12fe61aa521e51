#pragma once

#include <string>
#include <vector>

namespace holdfast::cli {

/// A command as its help describes it.
struct Outline {
    struct Option {
        /// Such as "-j" and "--jobs". An argument has none.
        std::vector<std::string> names{};
        /// What stands for its value. A flag has none.
        std::string value{};
        std::string help{};
        bool required = false;
    };

    /// Such as "holdfast control rate".
    std::string path{};
    std::string summary{};
    std::string explanation{};
    std::vector<Option> options{};
    /// The names and summaries of the commands directly below it.
    std::vector<std::pair<std::string, std::string>> commands{};
};

/// Each takes all commands, the program itself first.
[[nodiscard]] std::string man_page(const std::vector<Outline>& commands);
[[nodiscard]] std::string bash_completions(const std::vector<Outline>& commands);
[[nodiscard]] std::string zsh_completions(const std::vector<Outline>& commands);
[[nodiscard]] std::string fish_completions(const std::vector<Outline>& commands);

}  // namespace holdfast::cli
