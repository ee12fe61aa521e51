#include "cli/json_output.hpp"

#include <fmt/core.h>

#include "cli/terminal.hpp"

namespace holdfast::cli {

Result<> print_count(std::string_view done, std::uint64_t jobs, bool json) {
    return print_line(json ? JsonLine().number(done, jobs).str()
                           : fmt::format("{} {} job{}", done, jobs, jobs == 1 ? "" : "s"));
}

}  // namespace holdfast::cli
