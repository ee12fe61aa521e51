#include "transfer/work.hpp"

#include "transfer/digest.hpp"

namespace holdfast::transfer {

void Activity::begin() {
    const Lock lock(mutex_);
    ++running_;
}

void Activity::end() {
    const Lock lock(mutex_);
    ended_ = true;
    if (--running_ == 0) {
        lull_.notify_one();
    }
}

bool Activity::wait_for_lull(Duration limit, const std::stop_token& stop) {
    const SteadyTime end = std::chrono::steady_clock::now() + limit;
    const std::stop_callback on_stop(stop, [this] {
        const Lock lock(mutex_);
        lull_.notify_all();
    });
    const Lock lock(mutex_);
    while ((running_ > 0 || !ended_) && !stop.stop_requested() && lull_.wait_until(mutex_, end)) {
    }
    return running_ == 0 && std::exchange(ended_, false);
}

FollowUp Work::job_for(const Task& task) const {
    const bool large = task.source && context.is_large(task.source->size);
    // One job for each key, so that a dead letter is not tried again by a later pass.
    return {.queue = (large ? queues.large : queues.small).name(),
            .job = {.name = std::string(object_job),
                    .data = encode(task),
                    .opts = {.id = 'o' + fingerprint({task.key}), .backoff = context.backoff()}}};
}

}  // namespace holdfast::transfer
