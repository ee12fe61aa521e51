#include <algorithm>
#include <set>

#include <fmt/core.h>

#include <holdfast/transfer/status.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "transfer/large_object.hpp"
#include "transfer/totals.hpp"

namespace holdfast::transfer {
namespace {

ChunkState state_of_chunk(const ChunkRecord& record, const std::set<std::string>& active) {
    if (record.outcome != Child::Outcome::pending) {
        return record.outcome == Child::Outcome::completed ? ChunkState::done : ChunkState::failed;
    }
    return active.contains(record.job_id) ? ChunkState::active : ChunkState::waiting;
}

Result<std::vector<ObjectInFlight>> read_in_flight(const Queue& queue) {
    std::set<std::string> active;
    for (JobRecord& job :
         HOLDFAST_TRY(queue.list({.state = JobState::active, .limit = 1000, .brief = true}))) {
        active.insert(std::move(job.id));
    }
    std::vector<ObjectInFlight> objects;
    for (const JobRecord& job :
         HOLDFAST_TRY(queue.list({.state = JobState::waiting_children, .limit = 32}))) {
        const Plan plan = HOLDFAST_TRY(decode<Plan>(job.checkpoint.value_or("{}")));
        // It may have finished since it was listed.
        const auto records = plan.source ? read_chunks(queue, job.id, plan) : fail(Error::not_found(""));
        if (records) {
            objects.push_back(
                {.key = plan.source->key, .size = plan.source->size, .chunk_bytes = plan.upload.chunk_bytes});
            for (const ChunkRecord& record : *records) {
                objects.back().chunks.push_back(state_of_chunk(record, active));
            }
        }
    }
    return objects;
}

}  // namespace

Result<Totals> read_totals(const Queues& queues) {
    const auto listing = queues.small.get(queues.listing);
    if (!listing) {
        return listing.error().code == ErrorCode::not_found ? Result<Totals>() : fail(listing.error());
    }
    const Ledger ledger = HOLDFAST_TRY(decode<Ledger>(listing->checkpoint.value_or("{}")));
    const QueueStatus small = HOLDFAST_TRY(queues.small.status());
    const QueueStatus large = HOLDFAST_TRY(queues.large.status());
    Totals totals = ledger.totals;
    totals.listed = ledger.bookmark.done || ledger.pass > 0;
    totals.failed = small.count(JobState::failed) + large.count(JobState::failed);
    const std::uint64_t settled = totals.copied + totals.skipped + totals.failed;
    // Dead letters that are retried were found by an earlier listing.
    const std::uint64_t queued = small.count(JobState::waiting) + small.count(JobState::delayed);
    totals.pending = is_finished(listing->state) ? 0 : ledger.found - std::min(ledger.found, settled);
    totals.pending = ledger.found == 0 && totals.listed ? queued : totals.pending;
    // Chunks that are sent again count twice.
    totals.bytes_done = std::min(totals.bytes_done, totals.bytes_found);
    return totals;
}

Result<std::vector<TransferStatus>> list_transfers(const Client& client) {
    std::vector<TransferStatus> transfers;
    for (const Registration& registration : HOLDFAST_TRY(registrations(client, ""))) {
        const Queues queues(client, registration);
        const TransferState unended = HOLDFAST_TRY(is_attended(client, registration))
                                          ? TransferState::running
                                          : TransferState::interrupted;
        const Totals totals = HOLDFAST_TRY(read_totals(queues));
        auto in_flight = HOLDFAST_TRY(read_in_flight(queues.large));
        transfers.push_back({.id = registration.id,
                             .state = registration.ended ? TransferState::failed : unended,
                             .source = registration.source,
                             .destination = registration.destination,
                             .started = registration.started,
                             .queues = {queues.small.name(), queues.large.name()},
                             .totals = totals,
                             .in_flight = std::move(in_flight)});
    }
    std::ranges::sort(transfers, {}, &TransferStatus::started);
    return transfers;
}

Result<> abandon(const Client& client, const std::string& id, objects::LocationOptions destination_options) {
    const auto found = HOLDFAST_TRY(registrations(client, id));
    if (id.empty() || found.size() != 1) {
        return fail(Error::not_found(fmt::format("'{}' does not name one transfer", printable(id))));
    }
    const Registration& registration = found.front();
    const Error running = Error::conflict("a process is working on that transfer; stop it first");
    if (HOLDFAST_TRY(is_attended(client, registration))) {
        return fail(running);
    }
    HOLDFAST_TRY(free_uploads(Queues(client, registration), [&]() -> Result<objects::Location> {
        auto location = HOLDFAST_TRY(objects::open_location(registration.destination, destination_options));
        if (location.store->identity() != registration.destination_identity) {
            return fail(Error::invalid_input(fmt::format(
                "its uploads are at {}, but these settings lead to {}",
                printable(registration.destination_identity), printable(location.store->identity()))));
        }
        return location;
    }));
    if (!HOLDFAST_TRY(end_transfer(client, registration, registration.entries, false))) {
        return fail(running);
    }
    return sweep_queues(client);
}

}  // namespace holdfast::transfer
