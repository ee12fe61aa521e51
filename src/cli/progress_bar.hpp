#pragma once

#include <functional>
#include <thread>
#include <vector>

#include <holdfast/jobs/queue.hpp>

namespace holdfast::cli {

/// How far some work has come. Signed, since retention may remove jobs that were counted at the start.
struct Tally {
    std::int64_t done = 0;
    std::int64_t left = 0;
    /// Whether those two are bytes.
    bool in_bytes = false;
    /// More work may yet be found.
    bool open_ended = false;
    /// Such as "3 failed".
    std::string remark{};
    SteadyTime at = std::chrono::steady_clock::now();
};

/// While it exists, shows how far some work has come, with the rate and the time left, if stderr is a
/// terminal.
class ProgressBar {
public:
    /// With `count_earlier`, jobs that had finished before count as done; otherwise they are left out.
    ProgressBar(std::vector<Queue> queues, bool count_earlier);
    /// Off a terminal it prints a line every `line_period`, unless that is zero.
    ProgressBar(std::function<Tally()> take_tally, Duration line_period);

private:
    std::jthread thread_;
};

}  // namespace holdfast::cli
