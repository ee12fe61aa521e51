#pragma once

// Which batches of `holdfast run` exist, and who is working on them.
//
// Each identity has at most one note, which names the queue of its current batch. A copy of the program
// attends that queue for as long as it needs it. A queue that no note names and no one attends is deleted.

#include <holdfast/jobs/client.hpp>

#include "command/output.hpp"
#include "jobs/store.hpp"

namespace holdfast::command {

struct BatchRecord {
    /// A hash of the folder, the command and the input.
    std::string identity{};
    std::string queue{};
    /// These two are for people to read.
    std::string folder{};
    std::string command{};
    std::uint64_t lines = 0;
    /// When a copy last worked on it, to within a minute.
    WallTime touched{};
    /// It reached its end with some lines failed, and is kept for --retry-failed.
    bool ended = false;
};

enum class BatchRequest { usual, resume, restart, retry_failed };
enum class BatchStart { fresh, resume, join, retry_failed };

/// How a run begins, given the batch that is stored, if any, and whether a copy is working on that.
[[nodiscard]] Result<BatchStart> decide_start(BatchRequest request, const BatchRecord* stored, bool attended,
                                              WallTime now);

/// This copy's part in a batch.
struct BatchSeat {
    BatchRecord record;
    BatchStart start = BatchStart::fresh;
    detail::Attendance attendance;
};

/// `wanted` needs no queue or time.
[[nodiscard]] Result<BatchSeat> enter_batch(const Client& client, const StoreFile& file, BatchRecord wanted,
                                            BatchRequest request);
[[nodiscard]] Result<> touch_batch(const Client& client, const BatchRecord& record);
/// All of the output is out. The batch is kept only if some lines failed.
[[nodiscard]] Result<> end_batch(const Client& client, const StoreFile& file, BatchSeat seat,
                                 bool some_failed);

[[nodiscard]] Result<std::vector<BatchRecord>> list_batches(const Client& client);
/// Deletes the batch whose identity begins with `id`.
[[nodiscard]] Result<> discard_batch(const Client& client, const StoreFile& file, const std::string& id);

}  // namespace holdfast::command
