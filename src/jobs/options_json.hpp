#pragma once

// A job's options as every store keeps them: JSON, under BullMQ's names where it has the option.

#include <optional>
#include <string>
#include <string_view>

#include <holdfast/jobs/spec.hpp>

namespace holdfast::detail {

/// Writes only what differs from the default. `options.retry_cycle` must have been resolved.
[[nodiscard]] std::string encode_options(const JobOptions& options);

/// Ignores options that it does not know, as other producers have their own.
[[nodiscard]] Result<JobOptions> decode_options(std::string_view json);

/// A flow's root is marked with the id that its descendants' ids are made from.
[[nodiscard]] std::string with_flow_mark(std::string_view options, std::string_view mark);
[[nodiscard]] std::string flow_mark(std::string_view options);

/// BullMQ's name for this choice, in options and in a child's link to its parent; empty for the default.
[[nodiscard]] std::string_view failure_flag(OnFailure choice);

}  // namespace holdfast::detail
