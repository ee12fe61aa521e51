#pragma once

#include <thread>
#include <vector>

#include <holdfast/policy/pipeline.hpp>

#include "core/wait.hpp"
#include "support/eventually.hpp"
#include "support/expect.hpp"

namespace holdfast::testing {

using namespace std::chrono_literals;
using namespace policy;

/// Policies for the dependency "dep", on a clock that moves only when they sleep or a test says so.
struct PolicyTest : ::testing::Test {
    ManualClock clock;
    Metrics metrics;
    Environment environment{&clock, &metrics, [this](auto time) { clock.advance(time); }};

    template <class Policy = Pipeline, class Options = PipelineOptions>
    Policy make(Options options) {
        return Policy::create("dep", std::move(options), environment).value();
    }

    /// On the system's clock, for what only real threads and timers can show.
    Pipeline make_live(PipelineOptions options) {
        return Pipeline::create("dep", std::move(options), {.metrics = &metrics}).value();
    }

    double metric(std::string_view name, Labels labels = {}) const {
        labels.emplace("dependency", "dep");
        return metrics.value(name, labels);
    }
};

/// Work that always ends in `error`, and counts its attempts.
inline auto failing(Error error, int& attempts) {
    return [error = std::move(error), &attempts](const Attempt&) -> Result<int> {
        ++attempts;
        return fail(error);
    };
}

inline Result<int> succeed(const Attempt& /*attempt*/) {
    return 1;
}

/// Work that ends only when it is told to.
inline Result<int> hang(const Attempt& attempt) {
    sleep_unless_stopped(1min, attempt.stop_token());
    return fail(Error::cancelled("stopped"));
}

/// Runs `work(index)` on `count` threads, and waits for them.
template <class Work>
void on_threads(int count, Work work) {
    std::vector<std::jthread> threads;
    threads.reserve(static_cast<std::size_t>(count));
    for (int index = 0; index < count; ++index) {
        threads.emplace_back(work, index);
    }
}

template <class T>
std::string_view kind_of(const Result<T>& result) {
    return result ? "success" : to_string(result.error().kind);
}

}  // namespace holdfast::testing
