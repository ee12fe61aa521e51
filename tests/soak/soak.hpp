#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <holdfast/core/clock.hpp>

#include "soak/history.hpp"

namespace holdfast::testing {

inline constexpr std::size_t soak_concurrency = 8;

/// A producer and three workers, each a process, under a mixed load and one seeded fault after another.
struct Soak {
    /// On a Redis that syncs every write, in place of the embedded store.
    bool on_redis = false;
    /// It goes on until every kind of fault has struck, if that takes longer.
    Duration length{};
    /// A fault lasts for up to three of them.
    Duration lease{};
    std::uint64_t seed = 1;
};

struct SoakOutcome {
    /// Taken after each fault, of the one worker that is never killed.
    struct Sample {
        double resident_bytes = 0;
        double descriptors = 0;
        /// The database and its log, or Redis' memory.
        double store_bytes = 0;
    };

    History::Verdict verdict{};
    /// Jobs that ended in any state but `completed`.
    std::uint64_t unfinished = 0;
    std::map<std::string, int> faults{};
    std::vector<Sample> samples{};
};

/// Throws if a process ends by itself.
[[nodiscard]] SoakOutcome run_soak(const Soak& soak);

}  // namespace holdfast::testing
