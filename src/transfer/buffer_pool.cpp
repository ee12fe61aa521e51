#include "transfer/buffer_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

namespace holdfast::transfer {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

constexpr std::size_t rounded_up(std::size_t size, std::size_t unit) {
    return (size + unit - 1) / unit * unit;
}

}  // namespace

BufferPool::BufferPool(std::size_t capacity, std::size_t most_buffers)
    : capacity_(capacity),
      block_(static_cast<char*>(std::aligned_alloc(huge_page, rounded_up(capacity, huge_page))), std::free),
      free_{{0, capacity}},
      buffers_left_(most_buffers) {
    // Only a hint, which saves page faults.
    ::madvise(block_.get(), capacity, MADV_HUGEPAGE);
}

std::size_t BufferPool::lent_bytes() const {
    const Lock lock(mutex_);
    return lent_bytes_;
}

Result<BufferPool::Buffer> BufferPool::take(std::size_t size, const std::stop_token& stop) {
    if (!block_) {
        return fail(system_error("cannot reserve the memory for buffers", ENOMEM));
    }
    size = std::min(rounded_up(std::max<std::size_t>(size, 1), 4096), capacity_);
    Condition turn;
    const std::stop_callback on_stop(stop, [&] {
        const Lock lock(mutex_);
        turn.notify_one();
    });
    const Lock lock(mutex_);
    waiting_.push_back(&turn);
    auto room = free_.end();
    while (!stop.stop_requested()) {
        if (waiting_.front() == &turn && buffers_left_ > 0) {
            room = std::ranges::find_if(free_, [&](const auto& gap) { return gap.second >= size; });
            if (room != free_.end()) {
                break;
            }
        }
        turn.wait(mutex_);
    }
    std::erase(waiting_, &turn);
    wake_first();
    if (room == free_.end()) {
        return fail(Error::cancelled("stopped while waiting for a buffer"));
    }
    const auto [offset, room_size] = *room;
    free_.erase(room);
    if (room_size > size) {
        free_.emplace(offset + size, room_size - size);
    }
    --buffers_left_;
    lent_bytes_ += size;
    return Buffer(block_.get() + offset, Return{this, size});
}

void BufferPool::give_back(const char* start, std::size_t size) {
    const Lock lock(mutex_);
    auto gap = free_.emplace(static_cast<std::size_t>(start - block_.get()), size).first;
    if (gap != free_.begin() && std::prev(gap)->first + std::prev(gap)->second == gap->first) {
        gap = std::prev(free_.erase(gap));
        gap->second += size;
    }
    if (const auto next = std::next(gap); next != free_.end() && gap->first + gap->second == next->first) {
        gap->second += next->second;
        free_.erase(next);
    }
    ++buffers_left_;
    lent_bytes_ -= size;
    wake_first();
}

void BufferPool::wake_first() {
    if (!waiting_.empty()) {
        waiting_.front()->notify_one();
    }
}

}  // namespace holdfast::transfer
