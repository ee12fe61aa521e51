// The calls on Queue that an operator makes.

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/family.hpp"
#include "jobs/queue_state.hpp"

namespace holdfast {
namespace {

using detail::Operation;
using detail::OperationStatus;

Error refusal(const Queue& queue, const std::string& id, Operation operation, OperationStatus status) {
    if (status == OperationStatus::not_found) {
        return queue.state().no_such_job(id);
    }
    std::string_view cause = "is a schedule's next turn; remove the schedule instead";
    if (status == OperationStatus::wrong_state) {
        constexpr auto causes = std::to_array<std::string_view>(
            {"has already finished", "has not failed", "is running; cancel it first"});
        cause = causes.at(static_cast<std::size_t>(operation));
    }
    return Error::conflict(fmt::format("job '{}' {}", printable(id), cause));
}

Result<> operate_on_one(const Queue& queue, Operation operation, const std::string& id) {
    detail::Store* store = HOLDFAST_TRY(queue.state().store());
    const OperationStatus status =
        HOLDFAST_TRY(store->operate(queue.name(), operation, {&id, 1}, {})).front();
    return status == OperationStatus::done ? Result<>() : fail(refusal(queue, id, operation, status));
}

Result<> operate_on_each(detail::Store& store, Operation operation, const std::vector<JobRef>& jobs) {
    std::vector<std::string> ids;
    for (auto job = jobs.begin(); job != jobs.end(); ++job) {
        ids.push_back(job->id);
        if (job + 1 == jobs.end() || job[1].queue != job->queue || ids.size() == limits::jobs_per_commit) {
            HOLDFAST_TRY(store.operate(job->queue, operation, std::exchange(ids, {}), {}));
        }
    }
    return {};
}

/// A large family takes several commits. They are ordered so that a call that was interrupted can be
/// repeated, and so that losing its last child sets no parent running.
Result<> operate_on_family(const Queue& queue, Operation operation, const std::string& id) {
    detail::Store& store = *HOLDFAST_TRY(queue.state().store());
    const JobRef root{.queue = queue.name(), .id = id};
    std::vector<JobRef> descendants;
    std::vector<JobRef> parents{root};
    std::set<JobRef> walked;
    HOLDFAST_TRY(
        detail::visit_pending_descendants(store, root, walked, [&](const JobRef& job, JobState state) {
            if (operation == Operation::remove || !is_finished(state)) {
                descendants.push_back(job);
            }
            if (state == JobState::waiting_children) {
                parents.push_back(job);
            }
            return true;
        }));
    if (descendants.empty() ||
        (operation == Operation::remove && HOLDFAST_TRY(queue.get(id)).state == JobState::active)) {
        return operate_on_one(queue, operation, id);
    }
    HOLDFAST_TRY(operate_on_each(store, Operation::cancel, parents));
    std::ranges::reverse(descendants);
    HOLDFAST_TRY(operate_on_each(store, operation, descendants));
    return operation == Operation::remove ? operate_on_one(queue, operation, id) : Result<>();
}

/// Removes those of the first `count` jobs in an unfinished state that were added by `cutoff`, and returns
/// how many.
Result<std::uint64_t> remove_unfinished(const Queue& queue, JobState state, WallTime cutoff,
                                        std::uint64_t count) {
    std::uint64_t done = 0;
    JobQuery query{.state = state, .brief = true};
    while (count > 0) {
        query.limit = std::min<std::uint64_t>(count, limits::jobs_per_commit);
        const auto page = HOLDFAST_TRY(queue.list(query));
        if (page.empty()) {
            break;
        }
        std::vector<std::string> ids;
        for (const JobRecord& job : page) {
            if (job.created_at <= cutoff) {
                ids.push_back(job.id);
            }
        }
        const auto statuses =
            HOLDFAST_TRY(queue.client().store().operate(queue.name(), Operation::remove, ids, state));
        auto status = statuses.begin();
        for (const JobRecord& job : page) {
            const OperationStatus fate = job.created_at <= cutoff ? *status++ : OperationStatus::next_turn;
            done += fate == OperationStatus::done ? 1 : 0;
            if (fate == OperationStatus::next_turn) {
                // The next page starts after the last job that stays.
                query.after = job.position;
            }
        }
        count -= page.size();
    }
    return done;
}

Result<> configure(const Queue& queue, const detail::QueueSettings& settings) {
    return HOLDFAST_TRY(queue.state().store())->configure(queue.name(), settings);
}

}  // namespace

Result<> Queue::pause() const {
    return configure(*this, {.paused = true});
}

Result<> Queue::resume() const {
    return configure(*this, {.paused = false});
}

Result<> Queue::set_concurrency(std::uint32_t limit) const {
    return configure(*this, {.concurrency = limit});
}

Result<> Queue::set_rate(QueueRate rate) const {
    HOLDFAST_TRY(validate_duration("the rate's window", rate.window));
    if (rate.max > 0 && rate.window == Duration{}) {
        return fail(Error::invalid_input("the rate's window must be more than zero"));
    }
    return configure(*this, {.rate = rate.max > 0 ? rate : QueueRate{}});
}

Result<> Queue::cancel(const std::string& id) const {
    return operate_on_family(*this, Operation::cancel, id);
}

Result<> Queue::retry(const std::string& id) const {
    return operate_on_one(*this, Operation::retry, id);
}

Result<std::uint64_t> Queue::retry_all() const {
    // Retrying no more jobs than there are now keeps this from chasing those that fail again meanwhile.
    const std::uint64_t failed = HOLDFAST_TRY(status()).count(JobState::failed);
    std::uint64_t done = 0;
    for (std::uint64_t last = 1; last > 0 && done < failed; done += last) {
        last = HOLDFAST_TRY(state_->client.store().retry_failed(name(), failed - done));
    }
    return done;
}

Result<> Queue::remove(const std::string& id) const {
    return operate_on_family(*this, Operation::remove, id);
}

Result<std::uint64_t> Queue::clean(JobState state, Duration age) const {
    HOLDFAST_TRY(validate_duration("the age", age));
    if (state == JobState::active) {
        return fail(Error::invalid_input("running jobs cannot be cleaned; cancel them first"));
    }
    detail::Store* store = HOLDFAST_TRY(state_->store());
    const WallTime cutoff = age > Duration{} ? HOLDFAST_TRY(store->now()) - age : WallTime::max();
    // Looking at no more jobs than there are now keeps this from chasing those that arrive meanwhile.
    const std::uint64_t count = HOLDFAST_TRY(status()).count(state);
    return is_finished(state) ? store->remove_finished(name(), state, cutoff, count)
                              : remove_unfinished(*this, state, cutoff, count);
}

Result<> Queue::destroy() const {
    detail::Store* store = HOLDFAST_TRY(state_->store());
    for (bool gone = false; !gone;) {
        gone = HOLDFAST_TRY(store->destroy_some(name()));
    }
    return {};
}

}  // namespace holdfast
