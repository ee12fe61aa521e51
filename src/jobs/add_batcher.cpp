#include "jobs/add_batcher.hpp"

#include <algorithm>

#include <holdfast/jobs/limits.hpp>

namespace holdfast::detail {

Result<std::string> AddBatcher::add(Store& store, NewJob job, SteadyTime deadline) {
    while (true) {
        auto id = wait_in_line(store, job, deadline);
        // A commit gives up at the earliest deadline in it. The others have time left, if nothing was stored.
        if (id || id.error().kind != ErrorKind::transient || id.error().code != ErrorCode::timed_out ||
            std::chrono::steady_clock::now() >= deadline) {
            return id;
        }
    }
}

Result<std::string> AddBatcher::wait_in_line(Store& store, NewJob& job, SteadyTime deadline) {
    Caller caller{.job = job, .deadline = deadline};
    const std::future<void> woken = caller.woken.get_future();
    bool first = false;
    {
        const Lock lock(mutex_);
        if (waiting_.size() >= limits::waiting_adds || waiting_bytes_ >= limits::waiting_add_bytes) {
            return fail(Error::refused("too many jobs are waiting for the store; nothing was stored"));
        }
        first = waiting_.empty();
        waiting_.push_back(&caller);
        waiting_bytes_ += job.bytes();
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
    std::size_t bytes = 0;
    SteadyTime deadline = SteadyTime::max();
    {
        const Lock lock(mutex_);
        jobs.reserve(std::min(waiting_.size(), limits::jobs_per_commit));
        for (Caller* caller : waiting_) {
            deadline = std::min(deadline, caller->deadline);
            if (jobs.size() < limits::jobs_per_commit && bytes < bytes_per_call) {
                bytes += jobs.emplace_back(std::move(caller->job)).bytes();
                callers.push_back(caller);
            }
        }
    }
    auto ids = store.add(jobs, deadline);
    // A woken caller may be gone at once, so its promise is moved out before it is set.
    const auto wake = [](Caller& caller) { std::promise<void>(std::move(caller.woken)).set_value(); };
    for (std::size_t index = 0; index < callers.size(); ++index) {
        callers[index]->job = std::move(jobs[index]);
        callers[index]->answer = ids ? Result<std::string>(std::move((*ids)[index])) : fail(ids.error());
        if (index > 0) {
            wake(*callers[index]);
        }
    }
    const Lock lock(mutex_);
    waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(callers.size()));
    waiting_bytes_ -= bytes;
    if (!waiting_.empty()) {
        wake(*waiting_.front());
    }
}

}  // namespace holdfast::detail
