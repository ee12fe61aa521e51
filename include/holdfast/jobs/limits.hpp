#pragma once

#include <cstddef>
#include <cstdint>

/// What is past one of these limits is refused, with an error that names it.
namespace holdfast::limits {

/// The default for a payload or a result; see `ClientOptions::max_payload_bytes`.
inline constexpr std::size_t payload_bytes = std::size_t{16} << 20;
inline constexpr std::size_t largest_payload_bytes = std::size_t{256} << 20;
inline constexpr std::size_t json_depth = 256;
/// A queue's name, a job's name or id, a tenant, and every other label.
inline constexpr std::size_t name_bytes = 1024;
/// A checkpoint, a cursor, a progress report or a log line.
inline constexpr std::size_t text_bytes = std::size_t{64} << 10;
inline constexpr std::size_t output_piece_bytes = std::size_t{1} << 20;
/// Per job, unless `JobOptions::keep_logs` lets old lines go.
inline constexpr std::uint32_t log_lines = 100'000;
inline constexpr std::size_t log_lines_per_commit = 1000;
inline constexpr std::size_t jobs_per_commit = 1000;
/// Calls of `Queue::add` that wait for the store at once, on one queue.
inline constexpr std::size_t waiting_adds = 10'000;
inline constexpr std::size_t waiting_add_bytes = std::size_t{512} << 20;
inline constexpr std::uint32_t priority = 2'097'151;
inline constexpr std::size_t concurrency = 1'000'000;

}  // namespace holdfast::limits
