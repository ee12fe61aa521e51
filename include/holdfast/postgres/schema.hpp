#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <holdfast/postgres/pool.hpp>

namespace holdfast::postgres {

/// Creates or upgrades Holdfast's tables, in the schema `holdfast`. Any number of processes may call it at
/// once. Tables from a newer Holdfast are refused, with the code `conflict`.
[[nodiscard]] Result<> migrate(const Pool& pool);

/// The same for tables of your own: runs those of `steps` that `part` has not had yet, all in one
/// transaction. Each is a script. Add steps at the end, and never change one that has run.
[[nodiscard]] Result<> migrate(const Pool& pool, std::string_view part,
                               std::span<const std::string_view> steps);

/// Deletes up to 1,000 expired idempotency keys and as many inbox entries, and returns how many in all.
/// Relays do this now and then, as do the idempotency and inbox calls that take a pool.
[[nodiscard]] Result<std::uint64_t> clean_up(const Pool& pool, Deadline deadline = {});

}  // namespace holdfast::postgres
