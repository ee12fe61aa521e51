#pragma once

#include <cstdint>
#include <filesystem>

namespace holdfast::detail {

/// For a type that statfs(2) gives.
[[nodiscard]] bool is_network_filesystem_type(std::uint32_t type);

/// For a path that does not exist, it asks about the nearest folder above it that does.
[[nodiscard]] bool is_on_network_filesystem(const std::filesystem::path& absolute_path);

}  // namespace holdfast::detail
