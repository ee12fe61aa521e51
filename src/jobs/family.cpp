#include "jobs/family.hpp"

#include <algorithm>
#include <map>

#include "core/try.hpp"

namespace holdfast::detail {
namespace {

using StatedJobs = std::vector<std::pair<JobRef, JobState>>;

Result<StatedJobs> states_of(Store& store, const std::vector<Child>& children) {
    std::map<std::string, std::vector<std::string>> ids_by_queue;
    for (const Child& child : children) {
        ids_by_queue[child.job.queue].push_back(child.job.id);
    }
    StatedJobs states;
    for (const auto& [queue, ids] : ids_by_queue) {
        for (const auto& record : HOLDFAST_TRY(store.get(queue, ids, true))) {
            if (record) {
                states.emplace_back(JobRef{.queue = queue, .id = record->id}, record->state);
            }
        }
    }
    return states;
}

}  // namespace

Result<std::vector<Child>> all_children(Store& store, const JobRef& parent, bool only_pending) {
    std::vector<Child> children;
    ChildPage page;
    do {
        page = HOLDFAST_TRY(store.children(parent, only_pending, page.next));
        std::ranges::move(page.children, std::back_inserter(children));
    } while (!page.next.empty());
    std::ranges::sort(children, [](const Child& left, const Child& right) {
        // Shorter ids first, so that those which end in a number come in the order that they were added.
        const auto left_size = left.job.id.size();
        const auto right_size = right.job.id.size();
        return std::tie(left_size, left.job, right.outcome) < std::tie(right_size, right.job, left.outcome);
    });
    // A store may name a child twice if it finished between two pages. Its outcome now comes before
    // "pending".
    const auto repeats = std::ranges::unique(children, {}, &Child::job);
    children.erase(repeats.begin(), repeats.end());
    return children;
}

Result<bool> visit_pending_descendants(Store& store, const JobRef& root, std::set<JobRef>& walked,
                                       const std::function<bool(const JobRef&, JobState)>& visit) {
    std::vector<JobRef> parents;
    if (walked.insert(root).second) {
        parents.push_back(root);
    }
    while (!parents.empty()) {
        const JobRef parent = std::move(parents.back());
        parents.pop_back();
        ChildPage page;
        do {
            page = HOLDFAST_TRY(store.children(parent, true, page.next));
            for (const auto& [job, state] : HOLDFAST_TRY(states_of(store, page.children))) {
                if (!visit(job, state)) {
                    return false;
                }
                const bool may_have_children = state == JobState::waiting_children ||
                                               state == JobState::active || state == JobState::failed;
                if (may_have_children && walked.insert(job).second) {
                    parents.push_back(job);
                }
            }
        } while (!page.next.empty());
    }
    return true;
}

}  // namespace holdfast::detail
