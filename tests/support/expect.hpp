#pragma once

#include <string_view>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <holdfast/core/result.hpp>

namespace holdfast::testing {

template <class T>
::testing::AssertionResult succeeds(const Result<T>& result) {
    return result ? ::testing::AssertionSuccess() : ::testing::AssertionFailure() << result.error().message;
}

/// Whether `result` is an error with this code, whose message holds `text`.
template <class T>
::testing::AssertionResult fails_with(const Result<T>& result, ErrorCode code, std::string_view text = "") {
    if (result) {
        return ::testing::AssertionFailure() << "it succeeded";
    }
    if (result.error().code != code || result.error().message.find(text) == std::string::npos) {
        return ::testing::AssertionFailure()
               << "it failed with code " << static_cast<int>(result.error().code) << ": "
               << result.error().message;
    }
    return ::testing::AssertionSuccess();
}

template <class T>
::testing::AssertionResult is_invalid(const Result<T>& result, std::string_view text) {
    return fails_with(result, ErrorCode::invalid_input, text);
}

}  // namespace holdfast::testing
