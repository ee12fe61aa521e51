#pragma once

#include "jobs/record_json.hpp"

namespace holdfast::cli {

using detail::job_json;
using detail::JsonLine;

/// "retried 3 jobs", or {"retried":3}.
[[nodiscard]] Result<> print_count(std::string_view done, std::uint64_t jobs, bool json);

}  // namespace holdfast::cli
