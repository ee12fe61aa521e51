// A worker whose handler ignores its stop token, and writes as soon as the file "taken" exists.

#include <filesystem>
#include <iostream>

#include <holdfast/holdfast.hpp>

#include "support/eventually.hpp"

int main(int /*count*/, char** words) try {
    const auto handler = [](holdfast::Job& job) -> holdfast::JobResult {
        std::cout << "claimed\n" << std::flush;
        std::ignore = holdfast::testing::eventually([] { return std::filesystem::exists("taken"); });
        const auto written = job.checkpoint("stale", {{.queue = "follow-ups"}});
        std::cout << (written ? "written" : written.error().message) << '\n';
        job.commit_with_result({.checkpoint = "stale", .follow_ups = {{.queue = "follow-ups"}}});
        return "1";
    };
    holdfast::Worker worker(holdfast::Client::open(words[1])->queue("q"), handler,
                            {.lease = holdfast::Duration{300}});
    return worker.run_until_empty() ? 0 : 1;
} catch (...) {
    return 2;
}
