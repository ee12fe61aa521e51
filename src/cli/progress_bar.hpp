#pragma once

#include <thread>
#include <vector>

#include <holdfast/jobs/queue.hpp>

namespace holdfast::cli {

/// While it exists, shows how far the queues have come, with the rate and the time left, if stderr is a
/// terminal.
class ProgressBar {
public:
    /// With `count_earlier`, jobs that had finished before count as done; otherwise they are left out.
    ProgressBar(std::vector<Queue> queues, bool count_earlier);

private:
    std::jthread thread_;
};

}  // namespace holdfast::cli
