#pragma once

// A large object's chunks, as its job's children record them.

#include <holdfast/jobs/queue.hpp>

#include "transfer/records.hpp"

namespace holdfast::transfer {

/// Begins the reason of a chunk that failed because the source or the upload is no longer what it was.
inline constexpr std::string_view outdated_mark = "outdated: ";

struct ChunkRecord {
    /// Of its latest job; empty if it has had none in this upload.
    std::string job_id{};
    std::uint32_t round = 0;
    Child::Outcome outcome = Child::Outcome::pending;
    /// Once completed, and once failed.
    objects::Chunk receipt{};
    std::string reason{};

    [[nodiscard]] bool is_under_way() const { return !job_id.empty() && outcome == Child::Outcome::pending; }
};

[[nodiscard]] std::string chunk_job_id(std::string_view parent, std::uint32_t round, std::uint32_t index);

/// One record for each chunk of the plan's upload.
[[nodiscard]] Result<std::vector<ChunkRecord>> read_chunks(const Queue& queue, const std::string& parent,
                                                           const Plan& plan);

}  // namespace holdfast::transfer
