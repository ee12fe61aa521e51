#pragma once

#include <csignal>

#include <fmt/core.h>

#include "support/backend_test.hpp"
#include "support/eventually.hpp"
#include "support/program.hpp"

namespace holdfast::testing {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Words = std::vector<std::string>;

/// A shell loop that waits for a file, and gives up in time so that nothing outlives a failed test for long.
inline std::string until_file(std::string_view name) {
    return fmt::format("n=0; until [ -e {} ] || [ $n -gt 3000 ]; do sleep 0.01; n=$((n+1)); done", name);
}

inline ::testing::AssertionResult exits(const ProcessEnd& end, int status, std::string_view error_text = "") {
    return (end.status == status && end.err.find(error_text) != std::string::npos
                ? ::testing::AssertionSuccess()
                : ::testing::AssertionFailure())
           << "it exited with " << end.status << ": " << end.err;
}

/// Whether a process has ended. Nothing may be there to reap it.
inline bool has_ended(const std::string& pid) {
    const std::string status = read_file("/proc/" + pid + "/status");
    return status.empty() || status.find("State:\tZ") != std::string::npos;
}

/// The real program, on a real store.
class ProgramTest {
protected:
    explicit ProgramTest(const std::string& backend_name) : backend(make_backend(backend_name)) {}

    [[nodiscard]] Queue queue() const { return backend->open().queue("q"); }
    [[nodiscard]] JobRecord job(const std::string& id) const { return queue().get(id).value(); }
    [[nodiscard]] bool has_lines(std::string_view file, std::size_t count) const {
        return eventually([&] { return program.lines_of(file).size() >= count; });
    }
    /// `holdfast work q OPTIONS… -- sh -c SCRIPT`
    [[nodiscard]] static Words work(const std::string& script, Words options = {"--until-empty"}) {
        options.insert(options.begin(), {"work", "q"});
        options.insert(options.end(), {"--", "sh", "-c", script});
        return options;
    }
    /// `holdfast run - OPTIONS… -- sh -c SCRIPT`, with the line as $1.
    [[nodiscard]] static Words run(const std::string& script, Words options = {}) {
        options.insert(options.begin(), {"run", "-"});
        options.insert(options.end(), {"--", "sh", "-c", script, "sh", "{}"});
        return options;
    }

    std::unique_ptr<Backend> backend;
    Program program{backend->url()};
};

/// For what does not depend on the kind of store.
class Cli : public ::testing::Test, protected ProgramTest {
protected:
    Cli() : ProgramTest("sqlite") {}
};

class CliOnStore : public ::testing::TestWithParam<std::string>, protected ProgramTest {
protected:
    CliOnStore() : ProgramTest(GetParam()) {}
};

}  // namespace holdfast::testing
