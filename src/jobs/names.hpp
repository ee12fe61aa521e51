#pragma once

// Which names and texts a store can hold. The rules are BullMQ's, on every store, so that a program can move.

#include <string_view>

#include <holdfast/core/result.hpp>
#include <holdfast/jobs/spec.hpp>

namespace holdfast::detail {

/// Each of these calls the thing that it refuses `what`.
[[nodiscard]] Result<> validate_size(std::string_view what, std::size_t bytes, std::size_t max_bytes);
/// Up to 64 KiB of UTF-8, with no NUL.
[[nodiscard]] Result<> validate_text(std::string_view what, std::string_view text);
/// As text, but from 1 to 1,024 bytes.
[[nodiscard]] Result<> validate_label(std::string_view what, std::string_view label);

[[nodiscard]] Result<> validate_queue_name(std::string_view name);
[[nodiscard]] Result<> validate_custom_id(std::string_view id);
[[nodiscard]] Result<> validate_partition(const Partition& partition);

}  // namespace holdfast::detail
