#include "jobs/changes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/jobs/client.hpp>

#include "core/try.hpp"
#include "jobs/json_text.hpp"
#include "jobs/queue_state.hpp"

namespace holdfast::detail {
namespace {

Result<NewJob> prepare_follow_up(const Job& job, FollowUp follow_up) {
    if (follow_up.queue.empty()) {
        follow_up.queue = job.queue().name();
    }
    HOLDFAST_TRY(job.queue().state().admit(follow_up.queue, follow_up.job));
    std::optional<JobRef> parent;
    if (follow_up.child) {
        HOLDFAST_TRY(validate_child(follow_up.job));
        parent = JobRef{.queue = job.queue().name(), .id = job.id()};
        if (parent == JobRef{.queue = follow_up.queue, .id = follow_up.job.opts.id}) {
            return fail(Error::invalid_input("a job cannot be its own child"));
        }
    }
    return make_job(std::move(follow_up.queue), traced(std::move(follow_up.job), job.options().trace),
                    std::move(parent));
}

Result<> validate_commit(const Job& job, const Commit& commit, std::size_t max_payload_bytes) {
    if (commit.follow_ups.size() > limits::jobs_per_commit) {
        return fail(
            Error::invalid_input(fmt::format("{} follow-up jobs are over the limit of {} in one commit",
                                             commit.follow_ups.size(), limits::jobs_per_commit)));
    }
    if (commit.logs.size() > limits::log_lines_per_commit) {
        return fail(Error::invalid_input(fmt::format("{} log lines are over the limit of {} in one commit",
                                                     commit.logs.size(), limits::log_lines_per_commit)));
    }
    if (commit.cursor && !job.options().partition) {
        return fail(Error::invalid_input("the job names no partition, so it has no cursor"));
    }
    HOLDFAST_TRY(validate_text("the checkpoint", commit.checkpoint.value_or("")));
    HOLDFAST_TRY(validate_text("the cursor", commit.cursor.value_or("")));
    for (const std::string& line : commit.logs) {
        HOLDFAST_TRY(validate_text("a log line", line));
    }
    if (commit.progress) {
        HOLDFAST_TRY(validate_json("the progress report", *commit.progress, limits::text_bytes));
    }
    return commit.data ? validate_json("the payload", *commit.data, max_payload_bytes) : Result<>();
}

}  // namespace

std::size_t Changes::bytes() const {
    std::size_t total = data ? data->size() : 0;
    for (const NewJob& job : follow_ups) {
        total += job.bytes();
    }
    for (const auto* texts : {&output, &logs}) {
        for (const std::string& text : *texts) {
            total += text.size();
        }
    }
    return total;
}

bool Changes::spawns() const {
    return std::ranges::any_of(follow_ups, [](const NewJob& job) { return job.parent.has_value(); });
}

bool Exchange::grows() const {
    return std::ranges::any_of(
        writes, [](const JobWrite& write) { return write.changes && write.changes->bytes() > 0; });
}

Result<Changes> prepare_changes(const Job& job, Commit commit, std::uint64_t cursor_version) {
    const std::size_t max_payload_bytes = job.queue().client().max_payload_bytes();
    HOLDFAST_TRY(validate_commit(job, commit, max_payload_bytes));
    Changes changes{.checkpoint = std::move(commit.checkpoint),
                    .progress = std::move(commit.progress),
                    .data = std::move(commit.data),
                    .logs = std::move(commit.logs),
                    .keep_logs = job.options().keep_logs};
    if (commit.cursor) {
        changes.cursor = {.partition = *job.options().partition,
                          .value = *std::move(commit.cursor),
                          .read_version = cursor_version};
    }
    for (FollowUp& follow_up : commit.follow_ups) {
        auto prepared = prepare_follow_up(job, std::move(follow_up));
        if (!prepared) {
            return fail(
                prepared.error().within(fmt::format("follow-up job {}", changes.follow_ups.size() + 1)));
        }
        changes.follow_ups.push_back(*std::move(prepared));
    }
    return changes;
}

void merge_commit(Commit& earlier, Commit later) {
    for (const auto value : {&Commit::checkpoint, &Commit::cursor, &Commit::progress, &Commit::data}) {
        if (later.*value) {
            earlier.*value = std::move(later.*value);
        }
    }
    std::ranges::move(later.follow_ups, std::back_inserter(earlier.follow_ups));
    std::ranges::move(later.logs, std::back_inserter(earlier.logs));
}

}  // namespace holdfast::detail
