#pragma once

#include <exception>
#include <utility>

#include <tl/expected.hpp>

#include <holdfast/core/error.hpp>

/// `value()` on a failed Result throws this. Unlike the general template, it says what went wrong.
template <>
class tl::bad_expected_access<holdfast::Error> : public std::exception {
public:
    explicit bad_expected_access(holdfast::Error error) : error_(std::move(error)) {}

    [[nodiscard]] const char* what() const noexcept override { return error_.message.c_str(); }
    [[nodiscard]] const holdfast::Error& error() const { return error_; }

private:
    holdfast::Error error_;
};

namespace holdfast {

/// A value, or the reason that there is none.
template <class T = void>
using Result = tl::expected<T, Error>;

/// Carries an Error as an exception. A handler that lets one escape fails with that Error, kind included.
using BadResult = tl::bad_expected_access<Error>;

/// A failed Result of any type: `return fail(Error::permanent("no such user"));`
[[nodiscard]] inline tl::unexpected<Error> fail(Error error) {
    return tl::unexpected<Error>(std::move(error));
}

/// Throws BadResult if `result` is an error, as `value()` does for a Result that has a value.
inline void check(const Result<>& result) {
    if (!result) {
        throw BadResult(result.error());
    }
}

}  // namespace holdfast
