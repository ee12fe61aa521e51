#pragma once

#include "support/backend.hpp"
#include "support/expect.hpp"

namespace holdfast::testing {

/// The base of tests that run on every kind of store.
class BackendTest : public ::testing::TestWithParam<std::string> {
protected:
    std::unique_ptr<Backend> backend = make_backend(GetParam());
};

/// The ids of the jobs in `state`, in order.
inline std::vector<std::string> ids_in(const Queue& queue, JobState state) {
    std::vector<std::string> ids;
    check(queue.for_each({.state = state, .brief = true}, [&](const JobRecord& job) {
        ids.push_back(job.id);
        return true;
    }));
    return ids;
}

}  // namespace holdfast::testing

#define HOLDFAST_ON_EVERY_BACKEND(Suite)                                                       \
    INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(holdfast::testing::backend_names()), \
                             [](const auto& instance) { return instance.param; })
