#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <stop_token>

#include <holdfast/core/result.hpp>

#include "core/mutex.hpp"

namespace holdfast::transfer {

/// Lends pieces of one block of memory, in the order that they are asked for. Low addresses go first, so
/// pages that are never needed are never touched. Thread-safe.
class BufferPool {
    struct Return {
        BufferPool* pool;
        std::size_t size;
        void operator()(char* start) const { pool->give_back(start, size); }
    };

public:
    /// It must not outlive its pool.
    using Buffer = std::unique_ptr<char, Return>;

    BufferPool(std::size_t capacity, std::size_t most_buffers);

    [[nodiscard]] std::size_t capacity() const { return capacity_; }
    [[nodiscard]] std::size_t lent_bytes() const;
    /// Waits for room. `size` is at most the capacity.
    [[nodiscard]] Result<Buffer> take(std::size_t size, const std::stop_token& stop);

private:
    void give_back(const char* start, std::size_t size);
    void wake_first() HOLDFAST_REQUIRES(mutex_);

    const std::size_t capacity_;
    const std::unique_ptr<char, void (*)(void*)> block_;
    mutable Mutex mutex_;
    /// Sizes by offset. No two touch.
    std::map<std::size_t, std::size_t> free_ HOLDFAST_GUARDED_BY(mutex_);
    std::size_t buffers_left_ HOLDFAST_GUARDED_BY(mutex_);
    std::size_t lent_bytes_ HOLDFAST_GUARDED_BY(mutex_) = 0;
    std::deque<Condition*> waiting_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast::transfer
