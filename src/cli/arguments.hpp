#pragma once

// The command line, as each command describes its own part. Only arguments.cpp includes CLI11, which is slow
// to compile.

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <holdfast/core/units.hpp>

#include "cli/outline.hpp"

namespace CLI {
class App;
}

namespace holdfast::cli {

/// 0: all done. 1: something failed. An error that is returned instead is printed, and is 2 if it is the
/// input's.
using ExitStatus = Result<int>;

[[nodiscard]] inline int exit_status_for(const Error& error) {
    return error.code == ErrorCode::invalid_input || error.code == ErrorCode::not_found ? 2 : 1;
}

/// Reads an argument's text.
using Reader = std::function<Result<>(const std::string&)>;

/// A whole number from 0 to `most`.
[[nodiscard]] Result<std::uint64_t> parse_count(std::string_view text, std::uint64_t most);

/// A reader that parses with `parse` and assigns to `target`.
template <class Target, class Parse>
[[nodiscard]] Reader into(Target& target, Parse parse) {
    return [&target, parse](const std::string& text) {
        return parse(text).map([&](auto value) { target = std::move(value); });
    };
}

/// A reader for a text, a count or a duration, or for an optional one.
template <class Target>
[[nodiscard]] Reader into(Target& target) {
    if constexpr (requires { target.emplace(); }) {
        return [&target](const std::string& text) { return into(target.emplace())(text); };
    } else if constexpr (std::unsigned_integral<Target>) {
        return into(target, [](std::string_view text) {
            return parse_count(text, std::numeric_limits<Target>::max()).map([](auto count) {
                return static_cast<Target>(count);
            });
        });
    } else if constexpr (std::same_as<Target, Duration>) {
        return into(target, parse_duration);
    } else {
        return into(target, [](const std::string& text) { return Result<std::string>(text); });
    }
}

class Command {
public:
    enum class Need { required, optional };

    Command(CLI::App& app, std::function<ExitStatus()>& chosen) : app_(&app), chosen_(&chosen) {}

    [[nodiscard]] Command subcommand(const std::string& name, const std::string& summary) const;
    /// `names` is like "-j,--jobs", and `value` names the value in the help.
    const Command& option(const std::string& names, const std::string& value, const std::string& help,
                          Reader reader) const;
    /// An option that may be given many times, with one value each.
    const Command& repeatable(const std::string& names, const std::string& value, const std::string& help,
                              std::vector<std::string>& target) const;
    const Command& flag(const std::string& names, const std::string& help, bool& target) const;
    const Command& argument(const std::string& name, const std::string& help, Reader reader,
                            Need need = Need::required) const;
    const Command& arguments(const std::string& name, const std::string& help,
                             std::vector<std::string>& target, Need need) const;
    /// At most one of these options may be given.
    const Command& exclusive(std::initializer_list<std::string> names) const;
    /// Ends the help.
    const Command& explain(const std::string& text) const;

    /// This command and all below it, each before its own.
    [[nodiscard]] std::vector<Outline> outline() const;

    /// `arguments` holds what the readers fill, and lives for as long as they do.
    template <class Arguments>
    void runs(std::shared_ptr<Arguments> arguments, ExitStatus (*action)(const Arguments&)) const {
        on_chosen([arguments = std::move(arguments), action] { return action(*arguments); });
    }

private:
    void on_chosen(std::function<ExitStatus()> action) const;

    CLI::App* app_;
    std::function<ExitStatus()>* chosen_;
};

/// Lets `describe` add the commands, parses `words` (without the program's name), and runs the one that they
/// name.
[[nodiscard]] ExitStatus parse_and_run(std::vector<std::string> words,
                                       const std::function<void(const Command&)>& describe);

}  // namespace holdfast::cli
