#pragma once

#include <unordered_set>

#include "store/sqlite/transaction.hpp"

namespace holdfast::detail::sqlite {

/// Finds those of a worker's queues that have jobs of some kind. Once it has met many that have none, it asks
/// about all the others with one statement.
class QueueFinder {
public:
    /// Jobs that are `pending` are waiting or delayed.
    enum class Jobs { active, pending };

    QueueFinder(Transaction& tx, std::span<const std::string> names, Jobs jobs)
        : tx_(tx), names_(names), jobs_(jobs) {}

    /// Null if the queue at `index` has none.
    [[nodiscard]] QueueRow* find(std::size_t index);

private:
    void survey();

    Transaction& tx_;
    std::span<const std::string> names_;
    Jobs jobs_;
    std::size_t misses_ = 0;
    /// The queues that had such jobs when the transaction began.
    std::optional<std::unordered_set<std::string>> busy_;
};

}  // namespace holdfast::detail::sqlite
