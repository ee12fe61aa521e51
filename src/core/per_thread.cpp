#include <bit>

#include <holdfast/core/per_thread.hpp>

namespace holdfast::detail {
namespace {

constinit std::atomic<unsigned> owned_slots = 0;

/// Holds a slot until its thread ends.
struct SlotOwner {
    SlotOwner() {
        unsigned owned = owned_slots.load();
        do {
            slot_of_this_thread = static_cast<unsigned>(std::countr_one(owned));
        } while (slot_of_this_thread != shared_slot &&
                 !owned_slots.compare_exchange_weak(owned, owned | (1U << slot_of_this_thread)));
    }
    SlotOwner(const SlotOwner&) = delete;
    SlotOwner& operator=(const SlotOwner&) = delete;
    ~SlotOwner() {
        owned_slots &= ~(1U << slot_of_this_thread);
        // Destructors that run after this one may still count.
        slot_of_this_thread = shared_slot;
    }
};

}  // namespace

unsigned claim_thread_slot() {
    static thread_local const SlotOwner owner;
    return slot_of_this_thread;
}

}  // namespace holdfast::detail
