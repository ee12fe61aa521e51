#pragma once

#include <future>
#include <map>
#include <thread>

#include <holdfast/holdfast.hpp>

#include "core/mutex.hpp"

namespace holdfast::testing {

/// Producers and a worker that keep a queue busy while a test does something to the store. They record what
/// was acknowledged and what ran by themselves, so that the store's own account can be checked against that.
class Load {
public:
    struct Outcome {
        std::size_t acknowledged = 0;
        /// Acknowledged, and never run to a stored result.
        std::size_t lost = 0;
        /// Handlers that ran for a job that had run before, or for a second copy of it.
        std::size_t repeats = 0;
        std::size_t failed_adds = 0;
    };

    /// It ends by itself after `most_jobs`.
    Load(Queue queue, WorkerOptions options, std::size_t most_jobs = 200'000);
    Load(const Load&) = delete;
    Load& operator=(const Load&) = delete;
    ~Load();

    /// How many handlers have begun.
    [[nodiscard]] std::size_t runs() const { return runs_; }
    /// Waits until `count` more have. False if they do not in half a minute.
    [[nodiscard]] bool goes_on(std::size_t count = 100) const;
    /// Stops the producers, and lets the worker empty the queue.
    [[nodiscard]] Outcome finish();

private:
    void produce(const std::stop_token& stop, std::size_t most_jobs);
    JobResult handle(Job& job);

    Queue queue_;
    std::atomic<std::size_t> next_ = 0;
    std::atomic<std::size_t> runs_ = 0;
    std::atomic<std::size_t> failed_adds_ = 0;
    Mutex mutex_;
    /// By payload, which is unique to each call of `add`.
    std::map<std::string, std::string> acknowledged_ HOLDFAST_GUARDED_BY(mutex_);
    std::map<std::string, std::size_t> runs_by_payload_ HOLDFAST_GUARDED_BY(mutex_);
    std::stop_source stop_;
    std::future<Result<WorkSummary>> worker_;
    std::vector<std::jthread> producers_;
};

}  // namespace holdfast::testing
