#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <holdfast/core/metrics.hpp>
#include <holdfast/transfer/report.hpp>

namespace holdfast::transfer {

/// Which of a tree's objects are meant: those that match an `include`, if there is any, and no `exclude`.
struct Selection {
    /// Shell patterns for a name or a folder at any depth, or from the root if they begin with `/`. `**`
    /// stands for any number of folders.
    std::vector<std::string> include{};
    std::vector<std::string> exclude{};
    /// Keys, one on each line, in place of a listing.
    std::optional<std::string> files_from{};
};

/// What shows that the destination already has an object.
enum class SkipRule {
    usual,       ///< Equal checksums; metadata naming this source version; or equal size and fitting times.
    size_only,   ///< Equal size.
    checksum,    ///< As `usual`, but times count for nothing, and files are read.
    no_clobber,  ///< Its name is taken, by whatever.
};

struct Options {
    Selection selection{};
    SkipRule skip{};
    /// S3's storage class or Azure's tier.
    std::string storage_class{};
    /// Lets Azure read the source itself.
    bool server_side = false;
    /// Copies only the dead letters of the last such transfer.
    bool retry_failed = false;

    /// The most objects or chunks in flight. Throttling and latency make it fewer. By default it is 64,
    /// or 128 from disk to disk.
    std::optional<std::uint32_t> concurrency{};
    /// It grows as far as the destination's limits on chunks need.
    std::uint64_t chunk_bytes = std::uint64_t{8} << 20;
    /// For all bytes in flight. A chunk that is larger is read twice.
    std::uint64_t memory_bytes = std::uint64_t{64} << 20;
    /// For this process. Zero is no limit.
    std::uint64_t bytes_per_second = 0;

    /// How often a chunk or a small object may fail by a fault of its own.
    std::uint32_t attempts = 8;
    /// The wait after the first failure, which then doubles.
    Duration backoff{200};
    /// How long an outage may last with no progress.
    Duration patience = std::chrono::minutes{10};
    /// How long a silent process keeps its jobs.
    Duration lease = std::chrono::seconds{5};

    /// Told of each object that this process has dealt with, one at a time, from any thread. Its error stops
    /// the run.
    std::function<Result<>(const ObjectReport&)> on_object{};
    /// It must outlive the run.
    Metrics* metrics = &Metrics::global();

    [[nodiscard]] Result<> validate() const;
};

}  // namespace holdfast::transfer
