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

    [[nodiscard]] std::uint32_t queued() const;

private:
    struct State;
    explicit PoolBulkhead(std::shared_ptr<State> state) : state_(std::move(state)) {}
    [[nodiscard]] Result<> post(std::function<void()> task) const;

    std::shared_ptr<State> state_;
};

}  // namespace holdfast::policy
