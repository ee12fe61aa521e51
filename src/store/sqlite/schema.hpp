#pragma once

#include <span>

#include "store/sqlite/database.hpp"

namespace holdfast::detail::sqlite {

/// The script that leads from each version to the next; the first starts from an empty file. A released one
/// never changes.
[[nodiscard]] std::span<const std::string_view> migrations();

/// Brings the file to the last version, in one transaction. It refuses, untouched, a file that is not a
/// Holdfast store or is from a later version, and an empty one unless `create`.
void migrate(Database& database, std::span<const std::string_view> scripts, bool create);

}  // namespace holdfast::detail::sqlite
