#include "support/program.hpp"

#include <sstream>
#include <stdexcept>

#include <fmt/core.h>

namespace holdfast::testing {

Program::Program(std::string store_url)
    : store(store_url.empty() ? folder / "store.db" : std::move(store_url)) {}

ProcessOptions Program::options(std::string input) const {
    return {.input = std::move(input),
            .folder = folder.path(),
            .environment = {{"HOLDFAST_STORE", store},
                            {"XDG_STATE_HOME", folder / "state"},
                            {"PATH", HOLDFAST_BINARY_DIR "/bin:/usr/bin:/bin"}}};
}

Process Program::start(std::vector<std::string> arguments, std::string input) const {
    arguments.insert(arguments.begin(), "holdfast");
    return Process(std::move(arguments), options(std::move(input)));
}

ProcessEnd Program::run(std::vector<std::string> arguments, std::string input) const {
    return start(std::move(arguments), std::move(input)).wait();
}

std::string Program::must(std::vector<std::string> arguments, std::string input) const {
    ProcessEnd end = run(std::move(arguments), std::move(input));
    if (end.status != 0) {
        throw std::runtime_error(fmt::format("holdfast exited with {}: {}", end.status, end.err));
    }
    return std::move(end.out);
}

ProcessEnd Program::shell(const std::string& script) const {
    return run_process({"bash", "-c", script}, options(""));
}

std::vector<std::string> Program::lines_of(std::string_view name) const {
    std::vector<std::string> lines;
    std::istringstream text(folder.read(name));
    for (std::string line; std::getline(text, line);) {
        lines.push_back(line);
    }
    return lines;
}

std::string numbered_lines(int count) {
    std::string text;
    for (int number = 1; number <= count; ++number) {
        text += fmt::format("{}\n", number);
    }
    return text;
}

}  // namespace holdfast::testing
