#include <numeric>

#include <fmt/core.h>

#include <holdfast/jobs/records.hpp>

#include "core/text.hpp"

namespace holdfast {

std::string_view to_string(JobState state) {
    constexpr auto names = std::to_array<std::string_view>(
        {"waiting", "active", "delayed", "waiting-children", "completed", "failed"});
    return names.at(static_cast<std::size_t>(state));
}

Result<JobState> parse_job_state(std::string_view text) {
    for (const JobState state : job_states) {
        if (to_string(state) == text) {
            return state;
        }
    }
    return fail(Error::invalid_input(fmt::format(
        "'{}' is not a state: use waiting, active, delayed, waiting-children, completed or failed",
        printable(text))));
}

std::string_view to_string(EventType type) {
    constexpr auto names = std::to_array<std::string_view>(
        {"added", "waiting", "active", "delayed", "waiting-children", "progress", "completed", "failed",
         "stalled", "duplicated", "deduplicated", "removed", "paused", "resumed", "drained"});
    return names.at(static_cast<std::size_t>(type));
}

std::uint64_t QueueStatus::total() const {
    return std::reduce(counts.begin(), counts.end());
}

}  // namespace holdfast
