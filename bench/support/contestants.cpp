#include "bench/support/contestants.hpp"

#include <sstream>
#include <stdexcept>

#include "support/process.hpp"

namespace holdfast::bench {
namespace {

Run run_contestant(std::vector<std::string> command, const std::string& queue, const std::string& task,
                   int count, int concurrency) {
    command.insert(command.end(), {queue, task, std::to_string(count), std::to_string(concurrency)});
    const testing::ProcessEnd end =
        testing::run_process(command, {.folder = HOLDFAST_SOURCE_DIR "/build/node"});
    Run run;
    std::istringstream figures(end.out);
    if (end.status != 0 || !(figures >> run.seconds >> run.peak_mebibytes)) {
        throw std::runtime_error(command.front() + " failed: " + end.err);
    }
    figures >> run.threads;
    run.peak_mebibytes /= 1024;
    return run;
}

}  // namespace

Run run_holdfast(const std::string& url, const std::string& queue, const std::string& task, int count,
                 int concurrency) {
    return run_contestant({HOLDFAST_BINARY_DIR "/bin/holdfast-side", url}, queue, task, count, concurrency);
}

Run run_bullmq(int port, const std::string& queue, const std::string& task, int count, int concurrency) {
    return run_contestant({"node", HOLDFAST_SOURCE_DIR "/bench/peers/bullmq.mjs", std::to_string(port)},
                          queue, task, count, concurrency);
}

}  // namespace holdfast::bench
