#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <string_view>
#include <type_traits>

#include <holdfast/policy/call.hpp>

namespace holdfast::policy {

struct PoolOptions {
    std::uint32_t threads = 4;
    /// Tasks that may wait for a thread.
    std::uint32_t max_queued = 100;

    [[nodiscard]] Result<> validate() const;
};

/// A bulkhead with threads of its own, for work that cannot be told to stop. Threads start as they are
/// needed. Thread-safe. Copies share one pool; the last one finishes what was accepted before it ends, and so
/// must not be held by a task.
class PoolBulkhead {
public:
    [[nodiscard]] static Result<PoolBulkhead> create(std::string_view dependency,
                                                     const PoolOptions& options = {},
                                                     const Environment& environment = {});

    /// The future result of `work()`, or a refusal with the code `overloaded` if the queue is full.
    template <class Work>
    [[nodiscard]] Result<std::future<std::invoke_result_t<Work&>>> submit(Work work) const {
        auto task = std::make_shared<std::packaged_task<std::invoke_result_t<Work&>()>>(std::move(work));
        auto future = task->get_future();
        return post([task] { (*task)(); }).map([&] { return std::move(future); });
    }

    /// Runs `work(const Deadline&)`, which returns a Result, and waits until it ends or `attempt` must. Work
    /// that has not begun by then never does, and is `refused`. Work that has is `cancelled` for its caller
    /// but runs on, so it must own all that it uses.
    template <class Work>
    [[nodiscard]] std::invoke_result_t<Work&, const Deadline&> run(const Attempt& attempt, Work work) const {
        using Task = std::packaged_task<std::invoke_result_t<Work&, const Deadline&>(const Deadline&)>;
        auto task = std::make_shared<Task>(std::move(work));
        auto future = task->get_future();
        return post_and_wait(attempt, [task, deadline = attempt.deadline()] { (*task)(deadline); })
            .and_then([&] { return future.get(); });
    }

    [[nodiscard]] std::uint32_t queued() const;

private:
    struct State;
    explicit PoolBulkhead(std::shared_ptr<State> state) : state_(std::move(state)) {}
    [[nodiscard]] Result<> post(std::function<void()> task) const;
    [[nodiscard]] Result<> post_and_wait(const Attempt& attempt, std::function<void()> task) const;

    std::shared_ptr<State> state_;
};

}  // namespace holdfast::policy
