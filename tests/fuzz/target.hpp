#pragma once

#include <source_location>
#include <string_view>
#include <vector>

#include <holdfast/core/result.hpp>

namespace holdfast::fuzzing {

/// A target only parses. It opens no connection, runs no command, and touches no path that its input names.
struct Target {
    std::string_view name;
    void (*run)(std::string_view input);
    std::vector<std::string_view> seeds;
};

/// What users type, what they save in files, what comes over HTTP, and what comes out of a store.
[[nodiscard]] std::vector<Target> word_targets();
[[nodiscard]] std::vector<Target> file_targets();
[[nodiscard]] std::vector<Target> network_targets();
[[nodiscard]] std::vector<Target> stored_targets();

inline constexpr WallTime some_time{Duration{1'800'000'000'000}};

/// Reports a finding unless the property holds.
void require(bool holds, std::source_location where = std::source_location::current());

/// Whether `text` is one line of UTF-8 that cannot steer a terminal.
[[nodiscard]] bool is_plain_line(std::string_view text);

/// Whether it succeeded. If not, its message must be fit to show, whatever the input was.
template <class T>
bool accepted(const Result<T>& result, std::source_location where = std::source_location::current()) {
    require(result || (!result.error().message.empty() && is_plain_line(result.error().message)), where);
    return result.has_value();
}

}  // namespace holdfast::fuzzing
