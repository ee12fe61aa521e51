#pragma once

#include <stop_token>

#include <holdfast/jobs/queue.hpp>

#include "command/output.hpp"

namespace holdfast::command {

/// Where a batch's output goes.
class BatchSink {
public:
    BatchSink() = default;
    BatchSink(const BatchSink&) = delete;
    BatchSink& operator=(const BatchSink&) = delete;
    virtual ~BatchSink() = default;

    /// It may buffer.
    [[nodiscard]] virtual Result<> write(Stream stream, std::string_view bytes) = 0;
    /// With `durably`, a file is synced as well.
    [[nodiscard]] virtual Result<> flush(bool durably) = 0;
    /// A message for the user.
    virtual void tell(std::string_view message) = 0;
};

struct Printed {
    std::uint64_t lines = 0;
    /// The numbers of the lines among those that failed.
    std::vector<std::uint32_t> failed;
};

/// Prints the output of lines 1 to `lines` in order, as they finish. After `stop` it prints only what is
/// ready.
[[nodiscard]] Result<Printed> print_in_order(const Queue& queue, const StoreFile& store, std::uint64_t lines,
                                             BatchSink& sink, const std::stop_token& stop);

}  // namespace holdfast::command
