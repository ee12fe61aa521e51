#pragma once

#include <cstdint>

#include "support/program.hpp"

namespace holdfast::testing {

struct KillStorm {
    int jobs = 0;
    int kills = 0;
    int concurrency = 4;
    std::uint64_t seed = 0;
};

/// What the commands' own log, and the store, show afterwards.
struct KillStormOutcome {
    int kills = 0;
    int never_ran = 0;
    int not_completed = 0;
    int repeats = 0;
    /// The most jobs that any one killed worker had started and that ran again.
    int most_repeats_for_a_kill = 0;
};

/// Runs `holdfast work` on real commands, sending `kill -9` at random moments, and then lets it finish.
[[nodiscard]] KillStormOutcome run_kill_storm(const Program& program, const KillStorm& storm);

}  // namespace holdfast::testing
