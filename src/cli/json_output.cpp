#include "cli/json_output.hpp"

#include <fmt/core.h>

#include "cli/terminal.hpp"

namespace holdfast::cli {

Result<> print_count(std::string_view done, std::uint64_t count, bool json, std::string_view noun) {
    return print_line(json ? JsonLine().number(done, count).str()
                           : fmt::format("{} {} {}{}", done, count, noun, count == 1 ? "" : "s"));
}

}  // namespace holdfast::cli
