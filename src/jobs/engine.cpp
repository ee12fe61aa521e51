// The course of a run: keeping time, noticing that the queues are empty, and shutting down.

#include "jobs/engine.hpp"

#include <fmt/core.h>

#include "jobs/backlog.hpp"

namespace holdfast::detail {
namespace {

/// How long the last writes may take once the grace is over.
constexpr std::chrono::seconds hand_back_time{5};

}  // namespace

Engine::Engine(std::vector<Queue> queues, Handler handler, WorkerOptions options,
               std::unique_ptr<Session> session)
    : queues_(std::move(queues)),
      handler_(std::move(handler)),
      options_(std::move(options)),
      session_(std::move(session)),
      ledger_(*this, vitals_, session_->batch_size()) {}

Engine::~Engine() {
    watcher_ = {};
    surveyor_ = {};
    std::vector<std::thread> pool;
    {
        const Lock lock(mutex_);
        while (!ledger_.empty()) {
            closing_.wait(mutex_);
        }
        pool = std::move(pool_);
    }
    for (std::thread& thread : pool) {
        thread.join();
    }
}

bool Engine::at_rest() {
    const Lock lock(mutex_);
    return ledger_.empty() && !exchanging_;
}

Result<WorkSummary> Engine::run(const Shutdown& shutdown, bool until_empty) {
    shutdown_ = shutdown;
    until_empty_ = until_empty;
    const auto published = vitals_.publish();
    const auto wake = [this] {
        const Lock lock(mutex_);
        timekeeper_wake_.notify_one();
    };
    const std::stop_callback on_begin(shutdown.begin, wake);
    const std::stop_callback on_hurry(shutdown.hurry, wake);
    watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
    if (until_empty) {
        surveyor_ = std::jthread([this](const std::stop_token& stop) { look_for_the_end(stop); });
    }

    const Lock lock(mutex_);
    keep_time(SteadyTime::max(),
              [this]() HOLDFAST_REQUIRES(mutex_) { return shutting_down() || ending_.emptied; });
    drain();
    if (!fatal_ && ledger_.unreleased() > 0) {
        fatal_ = outage_.value_or(Error::timed_out("the store does not answer"))
                     .within(fmt::format("could not store what became of {} jobs", ledger_.unreleased()));
    }
    closed_ = true;
    ledger_.close();
    this_exchange_.reset();
    next_exchange_.reset();
    pool_wake_.notify_all();
    watcher_wake_.notify_all();
    closing_.notify_all();
    tell_stops();
    if (fatal_) {
        return fail(*fatal_);
    }
    for (std::size_t queue = 0; queue < queues_.size(); ++queue) {
        ending_.completed += vitals_.tally(queue).completed;
        ending_.failed += vitals_.tally(queue).failed;
    }
    return ending_;
}

void Engine::keep_time(SteadyTime deadline, const std::function<bool()>& done) {
    while (!fatal_ && !done()) {
        const SteadyTime now = std::chrono::steady_clock::now();
        if (now >= deadline) {
            return;
        }
        ledger_.advance(now);
        wake_if_needed();
        if (ledger_.has_stops()) {
            tell_stops();
        } else if (!fatal_) {
            timekeeper_wakes_at_ = std::min(deadline, ledger_.next_due());
            timekeeper_wake_.wait_until(mutex_, timekeeper_wakes_at_);
        }
    }
}

void Engine::look_for_the_end(const std::stop_token& stop) {
    const Lock lock(mutex_);
    while (!draining_) {
        if (!std::exchange(went_idle_, false)) {
            surveyor_wake_.wait(mutex_);
            continue;
        }
        const auto backlog = [&]() HOLDFAST_REQUIRES(mutex_) {
            const Unlock unlock(mutex_);
            return read_backlog(queues_, stop);
        }();
        if (!backlog && !worth_retrying(backlog.error())) {
            fatal_ = backlog.error();
        } else if (backlog && !backlog->live && ledger_.empty() && !exchanging_ && !draining_) {
            // An exchange that is under way may claim a job, and says so itself if it does not.
            ledger_.stop_claiming();
            ending_ = {.stuck = backlog->stuck, .emptied = true};
        }
        timekeeper_wake_.notify_one();
    }
}

void Engine::drain() {
    draining_ = true;
    vitals_.draining = true;
    surveyor_.request_stop();
    surveyor_wake_.notify_one();
    ledger_.stop_claiming();
    const auto all_released = [this]() HOLDFAST_REQUIRES(mutex_) { return ledger_.unreleased() == 0; };
    // An exchange that is under way may bring jobs, which must be handed back. One that is stuck is not worth
    // the whole grace period.
    const auto all_quiet = [&, this]() HOLDFAST_REQUIRES(mutex_) {
        return all_released() && (!exchanging_ || outage_);
    };
    if (!options_.finish_on_shutdown) {
        stop_all(false);
    }
    keep_time(std::chrono::steady_clock::now() + options_.grace, [&, this]() HOLDFAST_REQUIRES(mutex_) {
        return all_released() || shutdown_.hurry.stop_requested();
    });
    stop_all(true);
    keep_time(std::chrono::steady_clock::now() + hand_back_time, [&, this]() HOLDFAST_REQUIRES(mutex_) {
        ledger_.hand_back_all();
        return all_quiet();
    });
}

void Engine::stop_all(bool abort) {
    const auto jobs = ledger_.jobs();
    const Unlock unlock(mutex_);
    for (const auto& job : jobs) {
        job->stop(StopReason::shutdown, abort);
    }
    if (abort) {
        abandon_.request_stop();
    }
}

void Engine::tell_stops() {
    const auto stops = ledger_.take_stops();
    const Unlock unlock(mutex_);
    for (const Ledger::Stop& stop : stops) {
        stop.job->stop(stop.reason);
    }
}

}  // namespace holdfast::detail
