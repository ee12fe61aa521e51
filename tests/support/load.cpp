#include "support/load.hpp"

#include "support/eventually.hpp"

namespace holdfast::testing {

Load::Load(Queue queue, WorkerOptions options, std::size_t most_jobs) : queue_(std::move(queue)) {
    worker_ = std::async(std::launch::async, [this, options = std::move(options)] {
        return Worker(
                   queue_, [this](Job& job) { return handle(job); }, options)
            .run({stop_.get_token(), stop_.get_token()});
    });
    for (int producer = 0; producer < 4; ++producer) {
        producers_.emplace_back([this, most_jobs](const std::stop_token& stop) { produce(stop, most_jobs); });
    }
}

Load::~Load() {
    stop_.request_stop();
}

void Load::produce(const std::stop_token& stop, std::size_t most_jobs) {
    for (std::size_t number = next_++; number < most_jobs && !stop.stop_requested(); number = next_++) {
        if (const auto id = queue_.add({.data = std::to_string(number)})) {
            const Lock lock(mutex_);
            acknowledged_[std::to_string(number)] = *id;
        } else {
            ++failed_adds_;
        }
        std::this_thread::sleep_for(Duration{1});
    }
}

JobResult Load::handle(Job& job) {
    ++runs_;
    {
        const Lock lock(mutex_);
        ++runs_by_payload_[job.data()];
    }
    // So that any fault finds jobs in flight.
    std::this_thread::sleep_for(Duration{2});
    return job.data();
}

bool Load::goes_on(std::size_t count) const {
    return eventually([&, goal = runs_ + count] { return runs_ >= goal; });
}

Load::Outcome Load::finish() {
    producers_.clear();
    std::ignore = eventually([&] {
        const auto status = queue_.status();
        return status && status->total() == status->count(JobState::completed);
    });
    stop_.request_stop();
    std::ignore = worker_.get().value();

    std::map<std::string, std::string> results;
    check(queue_.for_each({.state = JobState::completed, .limit = 1000}, [&](const JobRecord& job) {
        results[job.id] = job.result.value_or("");
        return true;
    }));
    const Lock lock(mutex_);
    Outcome outcome{.acknowledged = acknowledged_.size(), .failed_adds = failed_adds_};
    for (const auto& [payload, id] : acknowledged_) {
        outcome.lost += runs_by_payload_.contains(payload) && results[id] == payload ? 0U : 1U;
    }
    for (const auto& [payload, runs] : runs_by_payload_) {
        outcome.repeats += runs - 1;
    }
    return outcome;
}

}  // namespace holdfast::testing
