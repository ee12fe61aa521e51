#pragma once

#include <type_traits>
#include <utility>

#include <holdfast/core/result.hpp>

namespace holdfast::detail {

template <class T>
T unwrap(Result<T>&& result) {
    if constexpr (!std::is_void_v<T>) {
        return *std::move(result);
    }
}

}  // namespace holdfast::detail

/// The value of a Result, or else a return of its error from the enclosing function. Not for coroutines.
#define HOLDFAST_TRY(...)                                                                                   \
    __extension__({                                                                                         \
        _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"") auto holdfast_tried = \
            (__VA_ARGS__);                                                                                  \
        _Pragma("GCC diagnostic pop") if (!holdfast_tried) {                                                \
            return ::holdfast::fail(std::move(holdfast_tried).error());                                     \
        }                                                                                                   \
        ::holdfast::detail::unwrap(std::move(holdfast_tried));                                              \
    })
