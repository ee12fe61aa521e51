#include "transfer/large_object.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include <fmt/core.h>

#include <holdfast/core/log.hpp>
#include <holdfast/jobs/limits.hpp>

#include "core/try.hpp"
#include "transfer/cargo.hpp"

namespace holdfast::transfer {
namespace {

using objects::Fault;

std::vector<std::uint32_t> indexes_below(std::uint32_t count) {
    std::vector<std::uint32_t> indexes(count);
    std::iota(indexes.begin(), indexes.end(), 0U);
    return indexes;
}

std::optional<ObjectReport::Evidence> still_waiting() {
    return std::nullopt;
}

/// Whether the store has said that it did nothing.
bool was_refused(const Error& error) {
    const Fault fault = objects::fault_of(error);
    return fault == Fault::throttled || fault == Fault::permanent;
}

}  // namespace

void LargeObject::aim_at(objects::Object source, std::optional<std::string> replaces) {
    plan_.upload = {.chunk_bytes = context_.chunk_bytes_for(source.size)};
    plan_.stamp = context_.stamp_of(source);
    plan_.source = std::move(source);
    plan_.replaces = std::move(replaces);
}

objects::Write LargeObject::write() const {
    return context_.write_for(*plan_.source, plan_.replaces);
}

Result<LargeObject::Progress> LargeObject::advance() {
    if (plan_.upload.id.empty()) {
        return begin().map(still_waiting);
    }
    const auto records = HOLDFAST_TRY(read_chunks(job_.queue(), job_.id(), plan_));
    if (std::ranges::count(records, Child::Outcome::failed, &ChunkRecord::outcome) > 0) {
        return after_failed_chunk(records);
    }
    std::vector<objects::Chunk> chunks;
    // A crash may have come between two slices of the chunks' jobs.
    std::vector<std::uint32_t> unsent;
    for (std::uint32_t index = 0; index < records.size(); ++index) {
        if (records[index].outcome == Child::Outcome::completed) {
            chunks.push_back(records[index].receipt);
        } else if (records[index].job_id.empty()) {
            unsent.push_back(index);
        }
    }
    return chunks.size() == records.size() ? finish(chunks) : send(unsent).map(still_waiting);
}

Result<> LargeObject::begin() {
    if (const std::uint64_t most = plan_.upload.chunk_bytes * context_.destination.can.max_chunks;
        plan_.source->size > most) {
        return fail(Error::permanent("it is over the destination's limit of " + format_size(most)));
    }
    plan_.upload = HOLDFAST_TRY(
        caller_.call(context_.destination, [&](const objects::Control& control) -> Result<objects::Upload> {
            constexpr std::size_t most_orphans = 1000;
            plan_.orphans.resize(std::min(plan_.orphans.size(), most_orphans));
            plan_.orphans.push_back(Clock::system().wall());
            HOLDFAST_TRY(job_.checkpoint(encode(plan_)));
            auto upload = context_.destination.store.begin(write(), plan_.upload.chunk_bytes, control);
            if (upload || was_refused(upload.error())) {
                plan_.orphans.pop_back();
            }
            return upload;
        }));
    plan_.run = work_.run_id;
    plan_.first_round = plan_.round + 1;
    return send(indexes_below(plan_.chunk_count()));
}

Result<> LargeObject::send(std::span<const std::uint32_t> indexes, std::span<const objects::Chunk> staged) {
    plan_.round += indexes.empty() ? 0U : 1U;
    ChunkTask task{.source = *plan_.source, .replaces = plan_.replaces, .upload = plan_.upload};
    task.source.attributes = {};
    std::vector<FollowUp> jobs;
    // Each goes to the front of the queue, so that objects are finished before others are begun.
    for (const std::uint32_t index : std::views::reverse(indexes)) {
        task.index = index;
        task.staged = staged.empty() ? std::nullopt : std::optional(staged[index]);
        jobs.push_back({.queue = work_.queues.large.name(),
                        .job = {.name = std::string(chunk_job),
                                .data = encode(task),
                                .opts = {.id = chunk_job_id(job_.id(), plan_.round, index),
                                         .lifo = true,
                                         .backoff = context_.backoff(),
                                         .on_failure = OnFailure::continue_parent,
                                         .keep_failed = Retention{.count = 0}}},
                        .child = true});
        if (jobs.size() == limits::jobs_per_commit || index == indexes.front()) {
            HOLDFAST_TRY(job_.checkpoint(encode(plan_), std::exchange(jobs, {})));
        }
    }
    return {};
}

Result<LargeObject::Progress> LargeObject::after_failed_chunk(const std::vector<ChunkRecord>& records) {
    std::vector<std::string> under_way;
    std::string reason(detail::removed_reason);
    for (const ChunkRecord& record : records) {
        if (record.is_under_way()) {
            under_way.push_back(record.job_id);
        } else if (!record.reason.empty() && record.reason != detail::removed_reason &&
                   !reason.starts_with(outdated_mark)) {
            reason = record.reason;
        }
    }
    // Those that are running must end first, or a part could outlive the upload's abort.
    for (std::span<const std::string> left = under_way; !left.empty();) {
        const auto slice = left.first(std::min(left.size(), limits::jobs_per_commit));
        HOLDFAST_TRY(
            work_.client.store().operate(work_.queues.large.name(), detail::Operation::remove, slice, {}));
        left = left.subspan(slice.size());
    }
    if (!under_way.empty()) {
        return still_waiting();
    }
    if (!reason.starts_with(outdated_mark)) {
        return fail(Error::permanent(reason));
    }
    HOLDFAST_TRY(check_source());
    return start_over(Error::transient(reason.substr(outdated_mark.size()))).map(still_waiting);
}

Result<LargeObject::Progress> LargeObject::finish(const std::vector<objects::Chunk>& chunks) {
    const std::uint64_t crc = objects::combined_crc64(chunks, plan_.upload.chunk_bytes, plan_.source->size);
    const auto proof = check_against_source(*plan_.source, crc);
    if (!proof) {
        // Which chunk was damaged on its way in shows only by reading each again.
        HOLDFAST_TRY(suffer(proof.error()));
        return send(indexes_below(plan_.chunk_count()), chunks).map(still_waiting);
    }
    const auto written = HOLDFAST_TRY(commit(chunks));
    if (!written) {
        return still_waiting();
    }
    if (!plan_.orphans.empty()) {
        // Only now would a rival's upload from the same minute be sure to hold a chunk.
        HOLDFAST_TRY(discard(false));
    }
    return ObjectReport::Evidence{.crc64 = crc, .source = *proof, .destination = written->proof};
}

Result<std::optional<objects::Written>> LargeObject::commit(const std::vector<objects::Chunk>& chunks) {
    objects::ObjectStore& store = context_.destination.store;
    // In another run, or after a failure, the commit may have happened and the chunks may have gone.
    const bool doubtful = plan_.run != work_.run_id || job_.attempt() > 1;
    if (doubtful) {
        const std::uint64_t crc =
            objects::combined_crc64(chunks, plan_.upload.chunk_bytes, plan_.source->size);
        if (auto held = HOLDFAST_TRY(caller_.call(context_.destination, [&](const auto& control) {
                return store.holds(write(), crc, control);
            }))) {
            // It may be another transfer's upload that was committed.
            HOLDFAST_TRY(caller_.call(context_.destination, [&](const auto& control) {
                return store.abort(write().key, plan_.upload, control);
            }));
            return held;
        }
    }
    HOLDFAST_TRY(check_source());
    if (doubtful && HOLDFAST_TRY(resend_missing(chunks))) {
        return std::nullopt;
    }
    const auto written = caller_.call(context_.destination, [&](const objects::Control& control) {
        return store.commit(write(), plan_.upload, chunks, control);
    });
    const Fault fault = written ? Fault::permanent : objects::fault_of(written.error());
    if (fault != Fault::chunks_gone && fault != Fault::upload_gone) {
        return written;
    }
    if (!HOLDFAST_TRY(resend_missing(chunks))) {
        HOLDFAST_TRY(start_over(written.error()));
    }
    return std::nullopt;
}

Result<bool> LargeObject::resend_missing(const std::vector<objects::Chunk>& chunks) {
    const auto missing = caller_.call(context_.destination, [&](const objects::Control& control) {
        return context_.destination.store.missing(write(), plan_.upload, chunks, control);
    });
    if (!missing) {
        HOLDFAST_TRY(objects::fault_of(missing.error()) == Fault::upload_gone ? start_over(missing.error())
                                                                              : fail(missing.error()));
        return true;
    }
    if (!missing->empty()) {
        HOLDFAST_TRY(check_destination());
        HOLDFAST_TRY(suffer(Error::transient("the destination has lost chunks that it had taken")));
        HOLDFAST_TRY(send(*missing));
    }
    return !missing->empty();
}

Result<> LargeObject::start_over(const Error& cause) {
    HOLDFAST_TRY(check_destination());
    HOLDFAST_TRY(suffer(cause));
    const Plan before = plan_;
    HOLDFAST_TRY(discard(false));
    aim_at(*before.source, before.replaces);
    return begin();
}

Result<> LargeObject::check_source() {
    const auto now = HOLDFAST_TRY(caller_.stat(context_.source, plan_.source->key));
    if (!now || now->version != plan_.source->version) {
        return fail(objects::to_error(Fault::changed, "the source has changed during the copy"));
    }
    return {};
}

Result<> LargeObject::check_destination() {
    // On Azure, a rival's commit is what takes our blocks away.
    const auto now = HOLDFAST_TRY(caller_.stat(context_.destination, plan_.source->key));
    if ((now ? std::optional(now->version) : std::nullopt) != plan_.replaces) {
        return fail(objects::to_error(Fault::lost_race, "the destination has changed"));
    }
    return {};
}

Result<> LargeObject::suffer(const Error& cause) {
    if (++plan_.setbacks > std::max(context_.options.attempts, 3U)) {
        return fail(Error::permanent(fmt::format("{}, {} times over", cause.message, plan_.setbacks)));
    }
    return {};
}

Result<> LargeObject::discard(bool for_good) {
    if (!plan_.source) {
        return {};
    }
    const Result<> freed = caller_.with_attempts([&] {
        return caller_.call(context_.destination, [&](const objects::Control& control) {
            return free_uploads(context_.destination.store, write().key, plan_, control);
        });
    });
    if (!freed && (caller_.stop().stop_requested() || freed.error().kind == ErrorKind::cancelled)) {
        return fail(Error::cancelled(freed.error().message));
    }
    if (!freed) {
        log(LogLevel::warning, "an upload is left open",
            {{"key", write().key}, {"reason", freed.error().message}});
    }
    plan_ = {.round = plan_.round, .setbacks = for_good ? 0 : plan_.setbacks};
    return job_.checkpoint(encode(plan_));
}

Result<> free_uploads(objects::ObjectStore& store, const std::string& key, const Plan& plan,
                      const objects::Control& control) {
    HOLDFAST_TRY(plan.upload.id.empty() ? Result<>() : store.abort(key, plan.upload, control));
    return plan.orphans.empty()
               ? Result<>()
               : store.abort_orphans({.key = key, .size = plan.source->size, .stamp = plan.stamp},
                                     plan.orphans, plan.upload, control);
}

Result<> free_uploads(const Queues& queues, const std::function<Result<objects::Location>()>& destination) {
    std::optional<objects::Location> location;
    const auto free_for = [&](const JobRecord& job) -> Result<> {
        const Plan plan = HOLDFAST_TRY(decode<Plan>(job.checkpoint.value_or("{}")));
        if (!plan.source) {
            return {};
        }
        if (!location) {
            location = HOLDFAST_TRY(destination());
        }
        return free_uploads(*location->store, location->key.empty() ? plan.source->key : location->key, plan,
                            {});
    };
    Result<> freed;
    for (const JobState state : job_states) {
        HOLDFAST_TRY(queues.large.for_each({.state = state}, [&](const JobRecord& job) {
            freed = state == JobState::completed ? Result<>() : free_for(job);
            return freed.has_value();
        }));
        HOLDFAST_TRY(freed);
    }
    return {};
}

}  // namespace holdfast::transfer
