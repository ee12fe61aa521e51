#pragma once

#include "support/process.hpp"

namespace holdfast::testing {

/// The built `holdfast` program, run in a folder of its own on one store. Commands find it on their PATH.
class Program {
public:
    /// By default the store is a file in that folder.
    explicit Program(std::string store_url = "");

    [[nodiscard]] Process start(std::vector<std::string> arguments, std::string input = "") const;
    ProcessEnd run(std::vector<std::string> arguments, std::string input = "") const;
    /// Runs it, and returns its stdout. Throws unless it exits 0.
    std::string must(std::vector<std::string> arguments, std::string input = "") const;
    /// Runs a script with bash, in the same folder and environment.
    ProcessEnd shell(const std::string& script) const;

    /// The lines of a file in the folder.
    [[nodiscard]] std::vector<std::string> lines_of(std::string_view name) const;

    TempFolder folder;
    std::string store;

private:
    [[nodiscard]] ProcessOptions options(std::string input) const;
};

/// "1\n2\n…`count`\n"
[[nodiscard]] std::string numbered_lines(int count);

}  // namespace holdfast::testing
