#pragma once

// Starting a statement costs SQLite more than changing a row. So neighbours that are treated alike, as most
// jobs are, share one.

#include <span>
#include <vector>

namespace holdfast::detail::sqlite {

/// Cuts `items` wherever `continues(previous, next)` is false.
template <class Item, class Continues>
[[nodiscard]] std::vector<std::span<const Item>> runs_of(std::span<const Item> items, Continues continues) {
    std::vector<std::span<const Item>> runs;
    while (!items.empty()) {
        std::size_t size = 1;
        while (size < items.size() && continues(items[size - 1], items[size])) {
            ++size;
        }
        runs.push_back(items.first(size));
        items = items.subspan(size);
    }
    return runs;
}

}  // namespace holdfast::detail::sqlite
