#include "jobs/backlog.hpp"

#include <holdfast/jobs/client.hpp>

#include "core/try.hpp"
#include "jobs/family.hpp"

namespace holdfast::detail {
namespace {

/// One look at the queues, which takes many reads.
struct Survey {
    std::stop_token stop;
    Backlog backlog{};
    std::set<JobRef> walked{};
    /// Everything that it saw, if nothing was live.
    std::vector<std::uint64_t> counts{};
    std::vector<std::pair<JobRef, JobState>> descendants{};
};

Result<> survey_parents(const Queue& queue, Survey& survey) {
    Result<bool> all_dead = true;
    const auto note = [&](const JobRef& job, JobState state) {
        survey.descendants.emplace_back(job, state);
        return !survey.stop.stop_requested() && (state == JobState::waiting_children || is_finished(state));
    };
    HOLDFAST_TRY(
        queue.for_each({.state = JobState::waiting_children, .brief = true}, [&](const JobRecord& parent) {
            all_dead = visit_pending_descendants(
                queue.client().store(), {.queue = queue.name(), .id = parent.id}, survey.walked, note);
            ++survey.backlog.stuck;
            return all_dead.value_or(false);
        }));
    survey.backlog.live = !HOLDFAST_TRY(std::move(all_dead));
    return {};
}

Result<Survey> take_survey(std::span<const Queue> queues, const std::stop_token& stop) {
    Survey survey{.stop = stop};
    for (const Queue& queue : queues) {
        const QueueStatus status = HOLDFAST_TRY(queue.status());
        survey.counts.insert(survey.counts.end(), status.counts.begin(), status.counts.end());
        survey.backlog.live = status.count(JobState::waiting) + status.count(JobState::active) > 0 ||
                              status.count(JobState::delayed) > status.scheduled;
        if (!survey.backlog.live && status.count(JobState::waiting_children) > 0) {
            HOLDFAST_TRY(survey_parents(queue, survey));
        }
        if (survey.backlog.live) {
            break;
        }
    }
    return survey;
}

}  // namespace

Result<Backlog> read_backlog(std::span<const Queue> queues, const std::stop_token& stop) {
    const Survey first = HOLDFAST_TRY(take_survey(queues, stop));
    if (first.backlog.live) {
        return first.backlog;
    }
    // Work can move from a part that a survey has yet to read into one that it has read. Two that agree saw
    // no move.
    const Survey second = HOLDFAST_TRY(take_survey(queues, stop));
    const bool moved =
        second.backlog.live || first.counts != second.counts || first.descendants != second.descendants;
    return Backlog{.live = moved, .stuck = second.backlog.stuck};
}

Result<std::uint64_t> count_failed_since(std::span<const Queue> queues, WallTime since) {
    std::uint64_t count = 0;
    for (const Queue& queue : queues) {
        HOLDFAST_TRY(queue.for_each({.state = JobState::failed, .reverse = true, .brief = true},
                                    [&](const JobRecord& job) {
                                        const bool recent = job.finished_at >= since;
                                        count += recent ? 1 : 0;
                                        return recent;
                                    }));
    }
    return count;
}

}  // namespace holdfast::detail
