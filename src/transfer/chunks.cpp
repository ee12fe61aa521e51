#include "transfer/chunks.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "transfer/cargo.hpp"
#include "transfer/work.hpp"

namespace holdfast::transfer {
namespace {

using objects::Fault;

/// None if the destination cannot read this source itself.
Result<std::optional<objects::Chunk>> have_fetched(Caller& caller, const ChunkTask& task,
                                                   const objects::Write& write) {
    Context& context = caller.context();
    const auto chunk = caller.call(
        context.destination,
        [&](const objects::Control& control) {
            return context.source.store.presign(task.source, std::chrono::hours{1})
                .and_then([&](const std::string& url) {
                    return context.destination.store.fetch_chunk(write, task.upload, task.index, task.source,
                                                                 url, control);
                });
        },
        Caller::Load::chunk);
    if (!chunk && objects::fault_of(chunk.error()) == Fault::permanent) {
        return std::nullopt;
    }
    return chunk;
}

Result<objects::Chunk> stage(Caller& caller, const ChunkTask& task, std::uint64_t size) {
    Context& context = caller.context();
    objects::Write write = context.write_for(task.source, task.replaces);
    if (context.options.server_side && !task.staged) {
        if (const auto fetched = HOLDFAST_TRY(have_fetched(caller, task, write))) {
            return *fetched;
        }
    }
    Cargo cargo(caller, task.source, task.index * task.upload.chunk_bytes, size);
    HOLDFAST_TRY(cargo.load());
    if (task.staged && task.staged->crc64 == cargo.payload().crc64) {
        return *task.staged;
    }
    return caller.call(
        context.destination,
        [&](const objects::Control& control) {
            return context.destination.store.put_chunk(write, task.upload, task.index, cargo.payload(),
                                                       control);
        },
        Caller::Load::chunk);
}

}  // namespace

JobResult run_chunk(Work& work, Job& job) {
    const ChunkTask task = HOLDFAST_TRY(decode<ChunkTask>(job.data()));
    const std::uint64_t size =
        std::min(task.upload.chunk_bytes, task.source.size - (task.index * task.upload.chunk_bytes));
    Caller caller(work.context, task.source.key, job.stop_token());
    const auto chunk = stage(caller, task, size);
    if (chunk) {
        caller.succeeded(job.attempt() > 1);
        return encode(Receipt{.gain = {.bytes_done = task.staged ? 0 : size}, .chunk = *chunk});
    }
    const Fault fault = objects::fault_of(chunk.error());
    const bool outdated = fault == Fault::changed || fault == Fault::vanished || fault == Fault::upload_gone;
    return fail(outdated ? Error::permanent(std::string(outdated_mark) + chunk.error().message)
                         : chunk.error());
}

std::string chunk_job_id(std::string_view parent, std::uint32_t round, std::uint32_t index) {
    return fmt::format("{}.{}.{}", parent, round, index);
}

Result<std::vector<ChunkRecord>> read_chunks(const Queue& queue, const std::string& parent,
                                             const Plan& plan) {
    std::vector<ChunkRecord> records(plan.chunk_count());
    for (Child& child : HOLDFAST_TRY(queue.children(parent))) {
        const auto parts = split(child.job.id, '.');
        const auto round = parts.size() == 3 ? parse_number<std::uint32_t>(parts[1]) : std::nullopt;
        const auto index = parse_number<std::uint32_t>(parts.back());
        if (!round || !index || *round < plan.first_round || *index >= records.size() ||
            *round < records[*index].round) {
            continue;
        }
        ChunkRecord& record = records[*index];
        record = {.job_id = child.job.id, .round = *round, .outcome = child.outcome};
        if (child.outcome == Child::Outcome::completed) {
            record.receipt = HOLDFAST_TRY(decode<Receipt>(child.value)).chunk.value_or(objects::Chunk{});
        } else {
            record.reason = std::move(child.value);
        }
    }
    return records;
}

}  // namespace holdfast::transfer
