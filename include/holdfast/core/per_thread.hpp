#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace holdfast::detail {

/// Up to this many threads at a time own a slot each. All others share the slot of this number.
inline constexpr unsigned shared_slot = 16;
inline constexpr unsigned no_slot = shared_slot + 1;
[[gnu::tls_model("initial-exec")]] inline constinit thread_local unsigned slot_of_this_thread = no_slot;

[[gnu::cold]] unsigned claim_thread_slot();

[[nodiscard]] inline unsigned thread_slot() {
    return slot_of_this_thread != no_slot ? slot_of_this_thread : claim_thread_slot();
}

template <class T>
struct alignas(64) OwnCacheLine {
    T value{};
};

/// A T for each slot, so that threads do not fight over a cache line.
template <class T>
using PerThread = std::array<OwnCacheLine<T>, shared_slot + 1>;

/// Adds to a cell of this thread's `slot`. A slot's only writer needs no locked instruction.
inline void add_in_slot(unsigned slot, std::atomic<std::uint64_t>& cell, std::uint64_t amount) {
    if (slot == shared_slot) [[unlikely]] {
        cell.fetch_add(amount, std::memory_order_relaxed);
    } else {
        cell.store(cell.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
    }
}

}  // namespace holdfast::detail
