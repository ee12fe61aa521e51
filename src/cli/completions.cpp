// Completions for three shells. Each follows the words typed so far down the tree of commands, offers the
// commands or options that are there, and otherwise leaves the shell to offer files.

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "cli/outline.hpp"

namespace holdfast::cli {
namespace {

using Choices = std::vector<std::pair<std::string, std::string>>;

/// As one word, in all three shells.
std::string shell_word(std::string text) {
    boost::erase_all(text, "\\");
    return "'" + boost::replace_all_copy(text, "'", "'\\''") + "'";
}

Choices option_choices(const Outline& command) {
    Choices choices{{"--help", "Print the help"}};
    for (const Outline::Option& option : command.options) {
        for (const std::string& name : option.names) {
            choices.emplace_back(name, option.help);
        }
    }
    return choices;
}

std::string all_paths(const std::vector<Outline>& commands, std::string_view separator) {
    std::string paths;
    for (const Outline& command : commands) {
        paths += fmt::format("{}{}", paths.empty() ? "" : separator, shell_word(command.path));
    }
    return paths;
}

/// The part that bash and zsh share. It fills the arrays `subcommands` and `flags` from `typed`.
std::string choose_in_shell(const std::vector<Outline>& commands, bool described) {
    const auto words = [&](const Choices& choices) {
        std::string text;
        for (const auto& [name, help] : choices) {
            text +=
                (text.empty() ? "" : " ") + shell_word(described ? fmt::format("{}:{}", name, help) : name);
        }
        return text;
    };
    std::string cases;
    for (const Outline& command : commands) {
        cases += fmt::format("    {}) subcommands=({}) flags=({}) ;;\n", shell_word(command.path),
                             words(command.commands), words(option_choices(command)));
    }
    return fmt::format(R"(    local place=holdfast word
    local -a subcommands flags
    for word in "${{typed[@]}}"; do
        case "$place $word" in
        {}) place="$place $word" ;;
        *" --") place= ;;
        esac
    done
    case $place in
{}    esac
)",
                       all_paths(commands, " | "), cases);
}

}  // namespace

std::string bash_completions(const std::vector<Outline>& commands) {
    return R"(# shellcheck shell=bash
_holdfast() {
    local typed=("${COMP_WORDS[@]:1:COMP_CWORD-1}")
)" + choose_in_shell(commands, false) +
           R"(    [[ $2 != -* ]] || subcommands=("${flags[@]}")
    mapfile -t COMPREPLY < <(compgen -W "${subcommands[*]}" -- "$2")
}
complete -o default -F _holdfast holdfast
)";
}

std::string zsh_completions(const std::vector<Outline>& commands) {
    return R"(#compdef holdfast
    local -a typed=("${(@)words[2,CURRENT-1]}")
)" + choose_in_shell(commands, true) +
           R"(    [[ $words[CURRENT] != -* ]] || subcommands=("${flags[@]}")
    _describe holdfast subcommands || _files
)";
}

std::string fish_completions(const std::vector<Outline>& commands) {
    std::string script = fmt::format(R"(function __holdfast_at
    set -l place holdfast
    for word in (commandline -opc)[2..]
        test "$word" = --; and return 1
        contains -- "$place $word" {}; and set place "$place $word"
    end
    test "$place" = "$argv[1]"
end
)",
                                     all_paths(commands, " "));
    for (const Outline& command : commands) {
        const std::string start = fmt::format("complete -c holdfast -n \"__holdfast_at '{}'\"", command.path);
        for (const auto& [name, summary] : command.commands) {
            script += fmt::format("{} -f -a {} -d {}\n", start, name, shell_word(summary));
        }
        for (const auto& [name, help] : option_choices(command)) {
            const bool is_long = name.starts_with("--");
            script += fmt::format("{} {} {} -d {}\n", start, is_long ? "-l" : "-s",
                                  name.substr(is_long ? 2 : 1), shell_word(help));
        }
    }
    return script;
}

}  // namespace holdfast::cli
