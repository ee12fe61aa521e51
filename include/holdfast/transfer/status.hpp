#pragma once

// The transfers that a job store holds.

#include <string>
#include <vector>

#include <holdfast/jobs/client.hpp>
#include <holdfast/objects/location.hpp>
#include <holdfast/transfer/report.hpp>

namespace holdfast::transfer {

enum class TransferState {
    running,
    interrupted,
    failed,  ///< It has ended, and is kept for its dead letters.
};

[[nodiscard]] std::string_view to_string(TransferState state);

enum class ChunkState : char { waiting = '.', active = '>', done = '#', failed = '!' };

/// A large object that is on its way.
struct ObjectInFlight {
    std::string key{};
    std::uint64_t size = 0;
    std::uint64_t chunk_bytes = 0;
    std::vector<ChunkState> chunks{};
};

struct TransferStatus {
    std::string id{};
    TransferState state{};
    std::string source{};
    std::string destination{};
    WallTime started{};
    /// Where its jobs are: small objects and the listing, then large objects and their chunks.
    std::vector<std::string> queues{};
    Totals totals{};
    /// At most 32.
    std::vector<ObjectInFlight> in_flight{};
};

/// The unfinished transfers and those with dead letters, oldest first. It only reads the job store.
[[nodiscard]] Result<std::vector<TransferStatus>> list_transfers(const Client& client);

/// One line, as `holdfast transfers --json` prints it. Each object's chunks are a text such as "##>>..".
[[nodiscard]] std::string to_json(const TransferStatus& status);

/// Frees the uploads of the transfer whose id begins with `id`, and forgets it. Objects that it has copied
/// stay. Fails with `conflict` while it runs, and keeps the transfer if an upload cannot be freed.
[[nodiscard]] Result<> abandon(const Client& client, const std::string& id,
                               objects::LocationOptions destination_options = {});

}  // namespace holdfast::transfer
