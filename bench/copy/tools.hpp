#pragma once

#include "bench/copy/sites.hpp"

namespace holdfast::bench {

using Words = std::vector<std::string>;

/// The parts of `text` that are not empty.
[[nodiscard]] Words words_of(std::string_view text, char separator);

struct Cost {
    double wall = 0;
    double cpu = 0;
    double peak_mib = 0;
    double server_cpu = 0;
};

/// One run of one tool.
struct Errand {
    enum class Verb { copy, verify };

    /// "holdfast", "rclone", "tuned", "s5cmd" or "cp".
    std::string tool;
    Site from;
    Site to;
    Verb verb = Verb::copy;
    /// Whether the servers are behind `Sites::round_trip`.
    bool far = false;

    /// Whether the tool can stream on this route.
    [[nodiscard]] bool is_possible() const;
    /// A copy to a disk includes a sync. Throws if the tool fails.
    [[nodiscard]] Cost measure(const Sites& sites) const;
};

/// `bench-copy FOLDER COMMAND…` runs a command, syncs the folder's disk unless it is "", and prints the cost.
/// It is a process of its own because a child's peak memory starts at its parent's.
[[nodiscard]] int run_measured(char** arguments);

}  // namespace holdfast::bench
