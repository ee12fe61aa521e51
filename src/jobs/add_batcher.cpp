#include "jobs/add_batcher.hpp"

#include <algorithm>

#include <holdfast/jobs/limits.hpp>

namespace holdfast::detail {

Result<std::string> AddBatcher::add(Store& store, NewJob job, SteadyTime deadline) {
    while (true) {
        auto id = join_batch(store, job, deadline);
        // A commit gives up at the earliest deadline in it. The others have time left, if nothing was stored.
        if (id || id.error().kind != ErrorKind::transient || id.error().code != ErrorCode::timed_out ||
            std::chrono::steady_clock::now() >= deadline) {
            return id;
        }
    }
}

Result<std::string> AddBatcher::join_batch(Store& store, NewJob& job, SteadyTime deadline) {
    std::shared_ptr<Batch> batch;
    std::size_t place = 0;
    {
        const Lock lock(mutex_);
        if (waiting_jobs_ >= limits::waiting_adds || waiting_bytes_ >= limits::waiting_add_bytes) {
            return fail(Error::refused("too many jobs are waiting for the store; nothing was stored"));
        }
        if (!gathering_ || gathering_->jobs.size() == limits::jobs_per_commit ||
            gathering_->bytes >= bytes_per_call) {
            gathering_ = std::make_shared<Batch>();
        }
        batch = gathering_;
        place = batch->jobs.size();
        ++waiting_jobs_;
        waiting_bytes_ += job.bytes();
        batch->bytes += batch->jobs.emplace_back(std::move(job)).bytes();
        batch->deadline = std::min(batch->deadline, deadline);
        if (place == 0) {
            commit(store, *batch);
        }
    }
    place == 0 ? batch->committed.set_value() : batch->done.wait();
    if (!batch->ids) {
        job = std::move(batch->jobs[place]);
        return fail(batch->ids.error());
    }
    return std::move((*batch->ids)[place]);
}

void AddBatcher::commit(Store& store, Batch& batch) {
    for (const std::uint64_t ticket = tickets_++; ticket != committed_;) {
        turn_.wait(mutex_);
    }
    if (gathering_.get() == &batch) {
        gathering_.reset();
    }
    {
        const Unlock unlock(mutex_);
        batch.ids = store.add(batch.jobs, batch.deadline);
    }
    waiting_jobs_ -= batch.jobs.size();
    waiting_bytes_ -= batch.bytes;
    ++committed_;
    turn_.notify_all();
}

}  // namespace holdfast::detail
