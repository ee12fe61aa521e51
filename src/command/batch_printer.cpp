#include "command/batch_printer.hpp"

#include <fmt/core.h>

#include <holdfast/jobs/client.hpp>

#include "command/handlers.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"
#include "jobs/outage.hpp"
#include "jobs/store.hpp"

namespace holdfast::command {
namespace {

Result<> print_job(const Queue& queue, const StoreFile& store, const JobRecord& job, BatchSink& sink,
                   const std::stop_token& stop) {
    const auto fetch = [&](std::uint64_t number) {
        return detail::through_outages(stop, [&] { return queue.output(job.id, number); });
    };
    const auto print_piece = [&](const std::string& piece) {
        return read_piece(piece, store, queue.name(),
                          [&](std::string_view bytes) { return sink.write(stream_of(piece), bytes); });
    };
    // Its stderr is printed whole too, so it waits until all of the stdout is out.
    std::vector<std::uint64_t> error_pieces;
    for (std::uint64_t number = 0; number < job.output_pieces; ++number) {
        const std::string piece = HOLDFAST_TRY(fetch(number));
        if (stream_of(piece) == Stream::output) {
            HOLDFAST_TRY(print_piece(piece));
        } else {
            error_pieces.push_back(number);
        }
    }
    for (const std::uint64_t number : error_pieces) {
        HOLDFAST_TRY(print_piece(HOLDFAST_TRY(fetch(number))));
    }
    return {};
}

/// Prints up to `count` more lines, stopping at one that has not finished.
Result<> print_some(const Queue& queue, const StoreFile& store, std::uint64_t count, BatchSink& sink,
                    const std::stop_token& stop, Printed& printed) {
    std::vector<std::string> ids;
    ids.reserve(count);
    while (ids.size() < count) {
        ids.push_back(line_job_id(printed.lines + ids.size() + 1));
    }
    const auto read_jobs = [&] { return queue.client().store().get(queue.name(), ids, true); };
    for (const auto& job : HOLDFAST_TRY(detail::through_outages(stop, read_jobs))) {
        if (!job) {
            return fail(Error::permanent(
                fmt::format("the job for line {} was removed from the store", printed.lines + 1)));
        }
        if (!is_finished(job->state)) {
            break;
        }
        HOLDFAST_TRY(print_job(queue, store, *job, sink, stop));
        ++printed.lines;
        if (job->state == JobState::failed) {
            printed.failed.push_back(static_cast<std::uint32_t>(printed.lines));
        }
    }
    return {};
}

}  // namespace

Result<Printed> print_in_order(const Queue& queue, const StoreFile& store, std::uint64_t lines,
                               BatchSink& sink, const std::stop_token& stop) {
    Printed printed;
    std::uint64_t window = 4;
    while (printed.lines < lines) {
        const bool last_round = stop.stop_requested();
        const std::uint64_t before = printed.lines;
        HOLDFAST_TRY(print_some(queue, store, std::min(window, lines - before), sink, stop, printed));
        const std::uint64_t done = printed.lines - before;
        if (done < window && printed.lines < lines) {
            if (last_round) {
                break;
            }
            HOLDFAST_TRY(sink.flush(false));
            // Looking at every job's end would cost a tenth of what a quick command does.
            sleep_unless_stopped(Duration{25}, stop);
        }
        window = std::clamp<std::uint64_t>(2 * done, 4, 512);
    }
    HOLDFAST_TRY(sink.flush(printed.lines == lines));
    return printed;
}

}  // namespace holdfast::command
