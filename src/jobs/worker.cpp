#include <set>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>
#include <holdfast/jobs/worker.hpp>

#include "core/try.hpp"
#include "jobs/backlog.hpp"
#include "jobs/engine.hpp"
#include "jobs/outage.hpp"
#include "jobs/queue_state.hpp"

namespace holdfast {
namespace {

Result<> require(bool condition, std::string message) {
    return condition ? Result<>() : fail(Error::invalid_input(std::move(message)));
}

Result<std::unique_ptr<detail::Session>> open_session(const std::vector<Queue>& queues,
                                                      const WorkerOptions& options) {
    HOLDFAST_TRY(require(!queues.empty(), "a worker needs at least one queue"));
    detail::Store& store = queues.front().client().store();
    detail::SessionOptions session{.lease = options.lease, .metric_minutes = options.bullmq_metric_minutes};
    std::set<std::string> seen;
    for (const Queue& queue : queues) {
        const detail::Store* its_store = HOLDFAST_TRY(queue.state().store());
        HOLDFAST_TRY(require(its_store == &store, "a worker's queues must come from one client"));
        HOLDFAST_TRY(require(seen.insert(queue.name()).second, "a worker cannot have the same queue twice"));
        session.queues.push_back(queue.name());
    }
    if (options.max_crashes) {
        session.alone_after_crashes = *options.max_crashes - 1;
    }
    return store.open_session(session);
}

}  // namespace

Result<> WorkerOptions::validate() const {
    constexpr Duration shortest_lease{100};
    HOLDFAST_TRY(require(concurrency >= 1 && concurrency <= limits::concurrency,
                         fmt::format("the concurrency must be from 1 to {}", limits::concurrency)));
    HOLDFAST_TRY(require(lease >= shortest_lease, "the lease must be at least 100ms"));
    HOLDFAST_TRY(require(max_crashes.value_or(2) >= 2,
                         "max_crashes must be at least 2, as one crash does not show which job caused it"));
    HOLDFAST_TRY(require(attempts != 0U, "attempts must be at least 1"));
    HOLDFAST_TRY(validate_duration("the lease", lease));
    HOLDFAST_TRY(validate_duration("the grace period", grace));
    HOLDFAST_TRY(require(stuck_after >= std::chrono::seconds{1}, "stuck_after must be at least 1s"));
    HOLDFAST_TRY(validate_duration("stuck_after", stuck_after));
    HOLDFAST_TRY(validate_duration("the timeout", timeout.value_or(Duration{})));
    HOLDFAST_TRY(detail::validate_retention(keep_completed));
    return detail::validate_retention(keep_failed);
}

Worker::Worker(Queue queue, Handler handler, WorkerOptions options)
    : Worker(std::vector{std::move(queue)}, std::move(handler), std::move(options)) {}

Worker::Worker(std::vector<Queue> queues, Handler handler, WorkerOptions options)
    : queues_(std::move(queues)), handler_(std::move(handler)), options_(std::move(options)) {}

Worker::Worker(Worker&& other) noexcept = default;
Worker::~Worker() = default;

Result<WorkSummary> Worker::run(const Shutdown& shutdown) {
    return work(shutdown, false);
}

Result<WorkSummary> Worker::run_until_empty(const Shutdown& shutdown) {
    return work(shutdown, true);
}

Result<WorkSummary> Worker::work(const Shutdown& shutdown, bool until_empty) {
    engine_.reset();
    HOLDFAST_TRY(options_.validate());
    const std::size_t batch_size = handler_.runner().batch_size();
    HOLDFAST_TRY(
        require(batch_size >= 1 && batch_size <= options_.concurrency,
                fmt::format("the batch size must be from 1 to the concurrency, {}", options_.concurrency)));
    auto session = HOLDFAST_TRY(open_session(queues_, options_));
    const auto failed_since = [&](WallTime time) {
        return detail::through_outages(shutdown.begin,
                                       [&] { return detail::count_failed_since(queues_, time); });
    };
    const auto read_clock = [&] { return queues_.front().client().store().now(); };
    const auto start =
        until_empty ? HOLDFAST_TRY(detail::through_outages(shutdown.begin, read_clock)) : WallTime{};
    // Times are whole milliseconds, so some jobs that failed before this run may bear the time of its start.
    const auto failed_before = until_empty ? HOLDFAST_TRY(failed_since(start)) : 0;

    engine_ = std::make_unique<detail::Engine>(queues_, handler_, options_, std::move(session));
    auto summary = engine_->run(shutdown, until_empty);
    if (engine_->at_rest()) {
        engine_.reset();
    }
    if (summary && summary->emptied) {
        const std::uint64_t failed = HOLDFAST_TRY(failed_since(start));
        summary->failed = std::max(summary->failed, failed - std::min(failed, failed_before));
    }
    return summary;
}

}  // namespace holdfast
