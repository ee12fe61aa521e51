#pragma once

#include <type_traits>

#include <holdfast/core/result.hpp>

namespace holdfast {

/// Runs `work`, and returns what it throws, if anything, as an error. It is the edge of code in which errors
/// travel as BadResult.
template <class Work>
[[nodiscard]] auto catching(Work work) -> Result<decltype(work())> {
    try {
        if constexpr (std::is_void_v<decltype(work())>) {
            work();
            return {};
        } else {
            return work();
        }
    } catch (const BadResult& bad) {
        return fail(bad.error());
    } catch (const std::exception& exception) {
        return fail(Error::permanent(exception.what()).within("stored data is damaged, or memory ran out"));
    }
}

}  // namespace holdfast
