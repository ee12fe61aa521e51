#pragma once

// Runs one side of a comparison in a process of its own, so that its memory and threads can be told.

#include <memory>
#include <string>
#include <vector>

#include "support/process.hpp"

namespace holdfast::bench {

/// The command that plays one side: bench/side for Holdfast, and bench/peers/bullmq.mjs for BullMQ.
using Side = std::vector<std::string>;

[[nodiscard]] Side holdfast_side(const std::string& url);
[[nodiscard]] Side bullmq_side(const std::string& url);

/// What a side is to do, on the queues "q0", "q1" and so on.
struct Task {
    std::string name{};
    int count = 0;
    /// Of a worker, or the number of producers.
    int concurrency = 1;
    int queues = 1;
    std::string payload = R"({"pad":")" + std::string(90, 'x') + R"("})";
};

struct Run {
    double seconds = 0;
    double peak_mebibytes = 0;
    /// Only for Holdfast.
    double threads = 0;
};

[[nodiscard]] std::unique_ptr<testing::Process> start(Side side, const Task& task);
Run run(const Side& side, const Task& task);

}  // namespace holdfast::bench
