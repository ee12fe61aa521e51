#pragma once

// What a transfer keeps in the job store: its note, and its jobs' payloads, checkpoints and results.

#include <holdfast/transfer/report.hpp>

namespace holdfast::transfer {

/// The payload of an object's job: what is known of it on each side.
struct Task {
    std::string key{};
    /// With none, the job looks at both sides itself.
    std::optional<objects::Object> source{};
    std::optional<objects::Object> destination{};
    /// Whether a missing `destination` means that the name is free.
    bool looked = false;
    /// The user named it, so it must exist.
    bool named = false;
    /// It has been counted once, so it counts again only if it is copied.
    bool recheck = false;
    /// The attempts that were made before it was last dead-lettered.
    std::uint32_t spent_attempts = 0;
};

/// The checkpoint of a large object's job.
struct Plan {
    /// With none, no upload is under way.
    std::optional<objects::Object> source{};
    std::optional<std::string> replaces{};
    std::string stamp{};
    /// Its id is empty until it has begun.
    objects::Upload upload{};
    /// When each call was made that may have begun an upload whose id was never learnt.
    std::vector<WallTime> orphans{};
    /// The run that began the upload. Any other checks the destination before it trusts the receipts.
    std::string run{};
    /// Chunks are sent in rounds, and this upload's began with `first_round`.
    std::uint32_t round = 0;
    std::uint32_t first_round = 0;
    /// How often it has had to send chunks again, or to start again.
    std::uint32_t setbacks = 0;

    [[nodiscard]] std::uint32_t chunk_count() const {
        return static_cast<std::uint32_t>((source->size + upload.chunk_bytes - 1) / upload.chunk_bytes);
    }
};

/// The payload of a chunk's job.
struct ChunkTask {
    objects::Object source{};
    std::optional<std::string> replaces{};
    objects::Upload upload{};
    std::uint32_t index = 0;
    /// What is staged already. It is sent again only if it now reads otherwise.
    std::optional<objects::Chunk> staged{};
};

/// The result of either kind of job: what it adds to the totals, and a chunk's receipt.
struct Receipt {
    Totals gain{};
    std::optional<objects::Chunk> chunk{};
};

/// Where a pass over both listings goes on.
struct Bookmark {
    std::string source{};
    /// Of the destination's page that is being read.
    std::string destination{};
    std::string last_key{};
    bool done = false;
};

/// The checkpoint of the listing's job.
struct Ledger {
    Totals totals{};
    /// The objects that the first pass has come to.
    std::uint64_t found = 0;
    Bookmark bookmark{};
    /// Passes after the first look for what changed before a process resumed or joined.
    std::uint32_t pass = 0;
    /// `Registration::entries` when this pass began.
    std::uint32_t entries = 0;
    /// Finished jobs that are in the totals, and may not have been removed yet: for each queue, their ids.
    std::vector<std::string> counted_small{};
    std::vector<std::string> counted_large{};
};

/// A transfer's note.
struct Registration {
    std::string id{};
    /// Tells it from earlier transfers with the same id.
    std::string generation{};
    std::string source{};
    std::string destination{};
    std::string destination_identity{};
    WallTime started{};
    /// How often a process has started, resumed or joined it.
    std::uint32_t entries = 0;
    /// How often it has been reopened for its dead letters, and `entries` when it last was.
    std::uint32_t reopenings = 0;
    std::uint32_t reopened_at = 0;
    /// It is kept only for its dead letters.
    bool ended = false;
};

/// Both exist for each of the records above but the bookmark.
template <class Record>
[[nodiscard]] std::string encode(const Record& record);
template <class Record>
[[nodiscard]] Result<Record> decode(std::string_view text);

}  // namespace holdfast::transfer
