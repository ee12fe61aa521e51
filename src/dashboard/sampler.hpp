#pragma once

#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <holdfast/jobs/client.hpp>

#include "core/mutex.hpp"
#include "dashboard/readings.hpp"

namespace holdfast::dashboard {

struct QueueSummary {
    std::string name{};
    QueueStatus status{};
    /// Why it could not be read, if the store itself is well.
    std::optional<std::string> error{};
    /// The last minute.
    std::vector<Point> recent{};
};

struct StoreHealth {
    /// When the store last answered, by this machine's clock.
    std::optional<WallTime> read_at{};
    std::optional<std::string> error{};
    /// The dead letters of all queues that are watched.
    std::uint64_t failed = 0;
};

/// Watches the queues from threads of its own, so that pages which show them all cost the store nothing and
/// stay quick. Where reading them takes long, it reads them less often. Thread-safe.
class Sampler {
public:
    static constexpr std::size_t most_queues = 1000;

    /// Takes the first reading before it returns.
    Sampler(Client client, Duration interval);

    /// Of all queues, watched or not, in order.
    [[nodiscard]] std::vector<std::string> names() const;
    [[nodiscard]] std::vector<QueueSummary> queues() const;
    /// Of one queue, or of all together.
    [[nodiscard]] std::vector<Point> points(const std::optional<std::string>& queue, std::size_t range) const;
    [[nodiscard]] StoreHealth health() const;

private:
    struct Watched {
        /// None for a queue that had a life before it was watched.
        std::optional<Reading> last{};
        std::optional<std::string> error{};
        Timeline timeline{};
    };

    /// These two return whether the store answered.
    bool discover();
    bool sample();
    void keep(const Round& round) HOLDFAST_REQUIRES(mutex_);

    Client client_;
    Reader reader_;

    mutable Mutex mutex_;
    std::vector<std::string> names_ HOLDFAST_GUARDED_BY(mutex_);
    std::optional<SteadyTime> listed_at_ HOLDFAST_GUARDED_BY(mutex_);
    std::optional<std::string> listing_error_ HOLDFAST_GUARDED_BY(mutex_);
    std::map<std::string, Watched> watched_ HOLDFAST_GUARDED_BY(mutex_);
    Timeline all_ HOLDFAST_GUARDED_BY(mutex_);
    StoreHealth health_ HOLDFAST_GUARDED_BY(mutex_);
    std::optional<SteadyTime> sampled_at_ HOLDFAST_GUARDED_BY(mutex_);

    /// Apart, since Redis takes long to list its queues when it holds many jobs.
    std::jthread discoverer_;
    std::jthread sampler_;
};

}  // namespace holdfast::dashboard
