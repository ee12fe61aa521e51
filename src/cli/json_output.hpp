#pragma once

#include "jobs/record_json.hpp"

namespace holdfast::cli {

using detail::job_json;
using detail::JsonLine;

/// "retried 3 jobs", or {"retried":3}.
[[nodiscard]] Result<> print_count(std::string_view done, std::uint64_t count, bool json,
                                   std::string_view noun = "job");

}  // namespace holdfast::cli
