#pragma once

#include <exception>

#include <holdfast/core/result.hpp>

namespace holdfast {

/// The exception being handled, as an Error. Nobody knows how far code that threw had got, unless it threw a
/// BadResult.
[[nodiscard, gnu::cold, gnu::noinline]] inline Error error_of_throw(
    ErrorKind kind = ErrorKind::unknown_outcome) {
    try {
        throw;
    } catch (const BadResult& thrown) {
        return thrown.error();
    } catch (const std::exception& thrown) {
        return {.kind = kind, .message = thrown.what()};
    } catch (...) {
        return {.kind = kind, .message = "something that is not an exception was thrown"};
    }
}

}  // namespace holdfast
