#pragma once

#include <optional>

#include "bench/support/contestants.hpp"
#include "support/delay_line.hpp"
#include "support/redis_server.hpp"

namespace holdfast::bench {

enum class Player { bullmq, redis, embedded };

/// How Redis is set up and reached. But for `synced`, it persists nothing.
enum class Link { plain, tls, synced, distant };

struct Score {
    double seconds = 0;
    double redis_seconds = 0;
    /// The longest that one call held Redis, if that is over 2 ms.
    double longest_call_ms = 0;
    double mebibytes = 0;
    double bare_commit_seconds = 0;
};

/// An empty store, and one player on it.
class Arena {
public:
    Arena(Player player, Link link);

    /// With `processes`, that many workers start together, and the time runs until no job is left.
    [[nodiscard]] Score play(const Task& task, int processes) const;

private:
    /// The seconds of the least that a commit can be: a SET over the link without TLS, or a page's write and
    /// sync.
    [[nodiscard]] double bare_commit() const;
    [[nodiscard]] Run run_together(const Task& task, int processes) const;

    testing::TempFolder folder_;
    std::optional<testing::RedisServer> redis_;
    std::optional<testing::DelayLine> line_;
    std::string url_;
    Side side_;
};

}  // namespace holdfast::bench
