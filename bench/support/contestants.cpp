#include "bench/support/contestants.hpp"

#include <sstream>
#include <stdexcept>

namespace holdfast::bench {

Side holdfast_side(const std::string& url) {
    return {HOLDFAST_BINARY_DIR "/bin/holdfast-side", url};
}

Side bullmq_side(const std::string& url) {
    return {"node", HOLDFAST_SOURCE_DIR "/bench/peers/bullmq.mjs", url};
}

std::unique_ptr<testing::Process> start(Side side, const Task& task) {
    side.insert(side.end(), {task.name, std::to_string(task.count), std::to_string(task.concurrency),
                             std::to_string(task.queues)});
    return std::make_unique<testing::Process>(
        std::move(side),
        testing::ProcessOptions{.input = task.payload, .folder = HOLDFAST_SOURCE_DIR "/build/node"});
}

Run run(const Side& side, const Task& task) {
    const testing::ProcessEnd end = start(side, task)->wait(std::chrono::minutes{5});
    Run result;
    std::istringstream figures(end.out);
    if (end.status != 0 || !(figures >> result.seconds >> result.peak_mebibytes)) {
        throw std::runtime_error(side.front() + " failed to " + task.name + ": " + end.err);
    }
    figures >> result.threads;
    result.peak_mebibytes /= 1024;
    return result;
}

}  // namespace holdfast::bench
