#include "command/batch.hpp"

#include <algorithm>
#include <filesystem>
#include <future>
#include <thread>

#include <fmt/format.h>

#include "command/bytes_json.hpp"
#include "command/command_template.hpp"
#include "command/handlers.hpp"
#include "core/ascii.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"
#include "http/digest.hpp"

namespace holdfast::command {
namespace {

/// Linux takes no longer argument.
constexpr std::size_t max_argument_bytes = (std::size_t{128} << 10) - 1;

}  // namespace

Result<BatchInput> read_batch(const std::string& path, bool null_separated,
                              std::vector<std::string> command) {
    std::error_code error;
    std::string folder = std::filesystem::current_path(error);
    if (error) {
        return fail(system_error("cannot find the current folder", error.value()));
    }
    http::Digest hash(http::Digest::Kind::sha256);
    // None of the texts can hold the NUL that ends it.
    const auto add = [&](std::string_view text) { hash.add(text).add(std::string(1, '\0')); };
    add(folder);
    add(std::to_string(command.size()));
    std::ranges::for_each(command, add);
    Lines lines = HOLDFAST_TRY(
        Lines::read(path, {.null_separated = null_separated, .max_line_bytes = max_argument_bytes},
                    [&](std::string_view line) -> Result<> {
                        add(line);
                        return {};
                    }));
    std::string identity = hex(hash.finish().substr(0, 16));
    return BatchInput{.command = std::move(command),
                      .lines = std::move(lines),
                      .folder = std::move(folder),
                      .identity = std::move(identity)};
}

Result<Batch> Batch::enter(const Client& client, StoreFile file, const BatchInput& input,
                           BatchRequest request, BatchSink& sink) {
    constexpr std::size_t longest_shown = 1000;
    BatchSeat seat =
        HOLDFAST_TRY(enter_batch(client, file,
                                 {.identity = input.identity,
                                  .folder = printable(input.folder, longest_shown),
                                  .command = printable(quote_for_shell(input.command), longest_shown),
                                  .lines = input.lines.size()},
                                 request));
    const Queue queue = client.queue(seat.record.queue);
    const QueueStatus status = HOLDFAST_TRY(queue.status());
    if (seat.start == BatchStart::retry_failed) {
        sink.tell(
            fmt::format("retrying {} of {} lines", HOLDFAST_TRY(queue.retry_all()), input.lines.size()));
    } else if (seat.start != BatchStart::fresh) {
        sink.tell(fmt::format("{}: {} of {} lines are done",
                              seat.start == BatchStart::join ? "joining a copy that is running"
                                                             : "resuming an interrupted batch",
                              finished_count(status), input.lines.size()));
    }
    // Each line has its own id, so neither a crash nor a second copy can add one twice.
    if (status.total() < input.lines.size()) {
        const auto make = [](std::string_view line, std::uint64_t number) {
            return JobSpec{.name = "line", .data = bytes_to_json(line), .opts = {.id = line_job_id(number)}};
        };
        HOLDFAST_TRY(add_lines(queue, input.lines, make, [](const auto& /*ids*/) {}));
    }
    return Batch(queue, std::move(file), std::move(seat));
}

Result<bool> Batch::run(const PlainHandler& handler, WorkerOptions options, const Shutdown& shutdown,
                        BatchSink& sink) {
    const Client client = queue_.client();
    std::jthread heartbeat([&](const std::stop_token& stop) {
        while (sleep_unless_stopped(std::chrono::minutes{1}, stop)) {
            // If the store is broken, the worker reports it.
            std::ignore = touch_batch(client, seat_.record);
        }
    });
    std::stop_source stop_working;
    std::stop_source stop_printing;
    const std::stop_callback on_shutdown(shutdown.begin, [&] { stop_working.request_stop(); });
    auto printing = std::async(std::launch::async, [&] {
        auto printed = print_in_order(queue_, file_, seat_.record.lines, sink, stop_printing.get_token());
        if (!printed) {
            stop_working.request_stop();
        }
        return printed;
    });
    // Being killed is how a batch is interrupted, and says nothing about the lines that were running.
    options.max_crashes.reset();
    const auto worked = Worker(queue_, handler, std::move(options))
                            .run_until_empty({stop_working.get_token(), shutdown.hurry});
    stop_printing.request_stop();

    auto printed_or_error = printing.get();
    if (!printed_or_error) {
        sink.tell(
            "not all output was printed, so the batch is kept: the same command resumes it, and --restart "
            "runs every line again");
    }
    const Printed printed = HOLDFAST_TRY(std::move(printed_or_error));
    heartbeat = {};
    if (printed.lines < seat_.record.lines) {
        HOLDFAST_TRY(worked);
        sink.tell(fmt::format("interrupted with {} of {} lines done; run the same command to go on",
                              finished_count(HOLDFAST_TRY(queue_.status())), seat_.record.lines));
        return false;
    }
    HOLDFAST_TRY(list_failures(printed, sink));
    HOLDFAST_TRY(end_batch(client, file_, std::move(seat_), !printed.failed.empty()));
    return printed.failed.empty();
}

Result<> Batch::list_failures(const Printed& printed, BatchSink& sink) const {
    for (const std::uint32_t number : printed.failed) {
        const JobRecord job = HOLDFAST_TRY(queue_.get(line_job_id(number)));
        sink.tell(fmt::format("#{} ({}) failed: {}", number,
                              printable(HOLDFAST_TRY(bytes_from_json(job.data))),
                              printable(job.error.value_or(""))));
    }
    if (!printed.failed.empty()) {
        sink.tell(fmt::format("{} of {} lines failed; add --retry-failed to run only those again",
                              printed.failed.size(), printed.lines));
    }
    return {};
}

}  // namespace holdfast::command
