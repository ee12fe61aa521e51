#pragma once

// `holdfast run`: one job for each line of input.

#include <holdfast/jobs/worker.hpp>

#include "command/batch_printer.hpp"
#include "command/batch_registry.hpp"
#include "command/lines.hpp"

namespace holdfast::command {

struct BatchInput {
    std::vector<std::string> command;
    Lines lines;
    std::string folder;
    std::string identity;
};

/// Reads all of `path`, or of stdin for "-".
[[nodiscard]] Result<BatchInput> read_batch(const std::string& path, bool null_separated,
                                            std::vector<std::string> command);

/// One copy of the program, working on one batch.
class Batch {
public:
    /// Starts, resumes or joins the batch, and makes sure that all of its jobs are stored.
    [[nodiscard]] static Result<Batch> enter(const Client& client, StoreFile file, const BatchInput& input,
                                             BatchRequest request, BatchSink& sink);

    [[nodiscard]] const Queue& queue() const { return queue_; }

    /// Runs what is left and prints all of the output. False if a line failed or the run was interrupted,
    /// which `sink` has then been told.
    [[nodiscard]] Result<bool> run(const PlainHandler& handler, WorkerOptions options,
                                   const Shutdown& shutdown, BatchSink& sink);

private:
    Batch(Queue queue, StoreFile file, BatchSeat seat)
        : queue_(std::move(queue)), file_(std::move(file)), seat_(std::move(seat)) {}

    [[nodiscard]] Result<> list_failures(const Printed& printed, BatchSink& sink) const;

    Queue queue_;
    StoreFile file_;
    BatchSeat seat_;
};

/// How many of a batch's lines have finished.
[[nodiscard]] inline std::uint64_t finished_count(const QueueStatus& status) {
    return status.count(JobState::completed) + status.count(JobState::failed);
}

}  // namespace holdfast::command
