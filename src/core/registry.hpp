#pragma once

#include <list>
#include <memory>

#include "core/mutex.hpp"

namespace holdfast {

/// The objects of one kind that exist in this process, for those who watch or steer all of them. Thread-safe.
template <class Item>
class Registry {
public:
    /// Never destroyed, as threads may still use it while the process exits.
    [[nodiscard]] static Registry& global() {
        static auto* const registry = new Registry;
        return *registry;
    }

    /// Lists `item` until the result is destroyed, which waits for a visit that is under way.
    [[nodiscard]] std::shared_ptr<void> add(Item item) {
        const Lock lock(mutex_);
        return {this, [place = items_.insert(items_.end(), std::move(item))](Registry* registry) {
                    const Lock erasing(registry->mutex_);
                    registry->items_.erase(place);
                }};
    }

    /// `visit` must not add or remove any.
    template <class Visit>
    void for_each(Visit visit) {
        const Lock lock(mutex_);
        for (Item& item : items_) {
            visit(item);
        }
    }

private:
    Mutex mutex_;
    std::list<Item> items_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace holdfast
