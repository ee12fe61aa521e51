#include <algorithm>
#include <deque>
#include <thread>
#include <vector>

#include <holdfast/policy/pool.hpp>

#include "core/mutex.hpp"
#include "core/range.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"
#include "policy/reporter.hpp"

namespace holdfast::policy {

Result<> PoolOptions::validate() const {
    HOLDFAST_TRY(validate_range("the number of threads", threads, 1, 10'000));
    return validate_range("the queue's length", max_queued, 0, max_count);
}

struct PoolBulkhead::State {
    State(Reporter its_reporter, const PoolOptions& its_options)
        : reporter(std::move(its_reporter)), options(its_options) {}
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() {
        const Lock lock(mutex);
        closing = true;
        changed.notify_all();
    }

    void serve() {
        const Lock lock(mutex);
        while (!tasks.empty() || !closing) {
            if (tasks.empty()) {
                changed.wait(mutex);
                continue;
            }
            std::function<void()> task = std::move(tasks.front());
            tasks.pop_front();
            const Unlock unlock(mutex);
            std::exchange(task, {})();
            --accepted;
        }
    }

    [[nodiscard]] std::uint32_t queued() const {
        return std::max(accepted.load(), options.threads) - options.threads;
    }

    const Reporter reporter;
    const PoolOptions options;
    /// Running or queued.
    std::atomic<std::uint32_t> accepted = 0;
    Mutex mutex;
    Condition changed;
    std::deque<std::function<void()>> tasks HOLDFAST_GUARDED_BY(mutex);
    bool closing HOLDFAST_GUARDED_BY(mutex) = false;
    std::vector<std::jthread> threads HOLDFAST_GUARDED_BY(mutex);

    Counter& refusals = reporter.counter("holdfast_pool_rejections_total", "Tasks refused by a pool.");
    const Metrics::Watch queued_gauge =
        reporter.gauge("holdfast_pool_queued", "Tasks waiting for a thread.", [this] { return queued(); });
};

Result<PoolBulkhead> PoolBulkhead::create(std::string_view dependency, const PoolOptions& options,
                                          const Environment& environment) {
    HOLDFAST_TRY(options.validate());
    return PoolBulkhead(std::make_shared<State>(Reporter(dependency, environment), options));
}

Result<> PoolBulkhead::post(std::function<void()> task) const {
    State& state = *state_;
    const Lock lock(state.mutex);
    if (state.accepted >= state.options.threads + state.options.max_queued) {
        return fail(state.reporter.refuse(state.refusals, ErrorCode::overloaded, "the pool's queue is full"));
    }
    if (state.threads.size() < std::min(state.accepted + 1, state.options.threads)) {
        state.threads.emplace_back([&state] { state.serve(); });
    }
    state.tasks.push_back(std::move(task));
    ++state.accepted;
    state.changed.notify_one();
    return {};
}

Result<> PoolBulkhead::post_and_wait(const Attempt& attempt, std::function<void()> task) const {
    struct Errand {
        /// By the thread that begins it, or the caller that withdraws it.
        std::atomic<bool> taken = false;
        std::atomic<bool> finished = false;
        OneShot over;
    };
    const auto errand = std::make_shared<Errand>();
    HOLDFAST_TRY(post([errand, task = std::move(task)]() mutable {
        if (!errand->taken.exchange(true)) {
            // Let go of it first, so that its result is freed by the caller who reads it.
            std::exchange(task, {})();
            errand->finished = true;
            errand->over.notify();
        }
    }));
    const std::stop_token& stop = attempt.call().stop;
    errand->over.wait(attempt.time_left(), stop);
    if (errand->finished) {
        return {};
    }
    if (errand->taken.exchange(true) || stop.stop_requested()) {
        return fail(state_->reporter.stopped());
    }
    return fail(state_->reporter.refuse(state_->refusals, ErrorCode::timed_out,
                                        "no thread of the pool was free in time"));
}

std::uint32_t PoolBulkhead::queued() const {
    return state_->queued();
}

}  // namespace holdfast::policy
