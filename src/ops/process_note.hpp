#pragma once

#include <holdfast/ops/processes.hpp>

namespace holdfast::ops {

/// A process's note is named by this and its id.
inline constexpr std::string_view process_note_prefix = "process.";

/// The record in a note, if it can be read and its process is alive.
[[nodiscard]] std::optional<ProcessRecord> live_process(std::string_view note, WallTime now);

/// Removes the notes of processes that ended without doing so.
[[nodiscard]] Result<> forget_dead_processes(const Client& client);

}  // namespace holdfast::ops
