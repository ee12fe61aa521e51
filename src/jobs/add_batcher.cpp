#include "jobs/add_batcher.hpp"

#include <holdfast/jobs/limits.hpp>

namespace holdfast::detail {

Result<std::string> AddBatcher::add(Store& store, NewJob job) {
    Caller caller{.job = std::move(job)};
    const std::future<void> woken = caller.woken.get_future();
    bool first = false;
    {
        const Lock lock(mutex_);
        first = waiting_.empty();
        waiting_.push_back(&caller);
    }
    if (!first) {
        woken.wait();
    }
    if (!caller.answer) {
        commit_waiting(store);
    }
    return *std::move(caller.answer);
}

void AddBatcher::commit_waiting(Store& store) {
    std::vector<NewJob> jobs;
    std::vector<Caller*> callers;
    {
        const Lock lock(mutex_);
        std::size_t bytes = 0;
        for (Caller* caller : waiting_) {
            if (jobs.size() == limits::jobs_per_commit || bytes >= bytes_per_call) {
                break;
            }
            bytes += caller->job.bytes();
            jobs.push_back(std::move(caller->job));
            callers.push_back(caller);
        }
    }
    auto ids = store.add(jobs);
    // A woken caller may be gone at once, so its promise is moved out before it is set.
    const auto wake = [](Caller& caller) { std::promise<void>(std::move(caller.woken)).set_value(); };
    for (std::size_t index = 0; index < callers.size(); ++index) {
        callers[index]->answer = ids ? Result<std::string>(std::move((*ids)[index])) : fail(ids.error());
        if (index > 0) {
            wake(*callers[index]);
        }
    }
    const Lock lock(mutex_);
    waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(callers.size()));
    if (!waiting_.empty()) {
        wake(*waiting_.front());
    }
}

}  // namespace holdfast::detail
