#pragma once

#include <fmt/core.h>

#include "jobs/engine_test.hpp"
#include "support/load.hpp"
#include "support/program.hpp"
#include "support/redis_server.hpp"

namespace holdfast::testing {

using Words = std::vector<std::string>;

inline Result<std::string> add_one(const std::string& url,
                                   const ClientOptions& options = {.timeout = 500ms}) {
    return Client::open(url, options).and_then([](const Client& client) {
        return client.queue("{q}").add({});
    });
}

template <class T>
std::string message_of(const Result<T>& result) {
    return result ? "it succeeded" : result.error().message;
}

inline void expect_whole(const Load::Outcome& outcome, std::size_t most_repeats = 0) {
    EXPECT_GT(outcome.acknowledged, 100U);
    EXPECT_EQ(outcome.lost, 0U);
    EXPECT_LE(outcome.repeats, most_repeats);
}

}  // namespace holdfast::testing
