#pragma once

// Runs one side of a comparison in a process of its own, so that its memory and threads can be told.

#include <string>

namespace holdfast::bench {

struct Run {
    double seconds = 0;
    double peak_mebibytes = 0;
    /// Only for Holdfast.
    double threads = 0;
};

/// See bench/support/holdfast_side.cpp.
[[nodiscard]] Run run_holdfast(const std::string& url, const std::string& queue, const std::string& task,
                               int count, int concurrency = 1);
/// See bench/peers/bullmq.mjs.
[[nodiscard]] Run run_bullmq(int port, const std::string& queue, const std::string& task, int count,
                             int concurrency = 1);

}  // namespace holdfast::bench
