// The engine's threads: running jobs, calling the store, and waiting for work.

#include <holdfast/core/log.hpp>

#include "core/random.hpp"
#include "jobs/engine.hpp"

namespace holdfast::detail {
namespace {

constexpr Backoff outage_backoff{
    .kind = Backoff::Kind::exponential, .delay = Duration{10}, .jitter = 0.5, .cap = Duration{400}};

}  // namespace

void Engine::serve() {
    Runner& runner = handler_.runner();
    std::vector<RunningJob*> jobs;
    const Lock lock(mutex_);
    waking_ = false;
    while (!closed_) {
        if (ledger_.has_ready()) {
            ledger_.take_ready(runner.batch_size(), jobs);
            wake_if_needed();
            const Unlock unlock(mutex_);
            std::erase_if(jobs, [](RunningJob* job) { return !job->begin(); });
            if (!jobs.empty()) {
                runner.run(jobs);
            }
        } else if (can_exchange()) {
            exchange();
        } else {
            ++sleepers_;
            pool_wake_.wait(mutex_);
            --sleepers_;
            waking_ = false;
        }
    }
}

void Engine::wake_if_needed() {
    if (waking_ || closed_ || (!ledger_.has_ready() && !can_exchange())) {
        return;
    }
    if (sleepers_ > 0) {
        waking_ = true;
        pool_wake_.notify_one();
    } else if (pool_.size() <= (handler_.runner().blocks() ? options_.concurrency : 1)) {
        try {
            pool_.emplace_back([this] { serve(); });
            waking_ = true;
        } catch (const std::system_error& error) {
            fatal_ = Error::transient(error.what()).within("cannot start a thread; lower the concurrency");
            timekeeper_wake_.notify_one();
        }
    }
}

bool Engine::can_exchange() const {
    return !exchanging_ && !closed_ && !fatal_ && ledger_.wants_exchange();
}

bool Engine::worth_retrying(const Error& error) const {
    return error.kind == ErrorKind::transient && (!until_empty_ || error.code != ErrorCode::store_full);
}

void Engine::exchange() {
    exchanging_ = true;
    this_exchange_ = std::exchange(next_exchange_, {});
    const Exchange& request = ledger_.next_request(std::chrono::steady_clock::now());
    const auto call_store = [&]() HOLDFAST_REQUIRES(mutex_) {
        const Unlock unlock(mutex_);
        return session_->exchange(request);
    };
    auto reply = call_store();
    for (std::uint64_t failures = 1; !reply && worth_retrying(reply.error()) && !closed_; ++failures) {
        if (!outage_ || outage_->message != reply.error().message) {
            const Unlock unlock(mutex_);
            log(LogLevel::warning, "waiting for the store", {{"reason", reply.error().message}});
        }
        outage_ = reply.error();
        vitals_.in_outage = true;
        ledger_.lose_contact();
        if (outage_->code == ErrorCode::store_full || outage_->code == ErrorCode::overloaded) {
            const std::vector<Lease> leases = ledger_.leases();
            const Unlock unlock(mutex_);
            session_->keep_alive(leases);
        }
        closing_.wait_until(
            mutex_, std::chrono::steady_clock::now() + outage_backoff.after(failures, random_fraction()));
        if (!closed_) {
            reply = call_store();
        }
    }
    if (reply && std::exchange(outage_, {})) {
        vitals_.in_outage = false;
        const Unlock unlock(mutex_);
        log(LogLevel::warning, "the store is back");
    }
    if (reply) {
        ledger_.apply(*std::move(reply), std::chrono::steady_clock::now());
    } else if (!closed_) {
        fatal_ = reply.error();
    }
    if (auto signal = std::exchange(this_exchange_, {})) {
        const Unlock unlock(mutex_);
        signal.reset();
    }
    exchanging_ = false;
    went_idle_ = until_empty_ && ledger_.empty();
    if (went_idle_) {
        surveyor_wake_.notify_one();
    }
    if (fatal_ || draining_ || ledger_.has_stops() || ledger_.next_due() < timekeeper_wakes_at_) {
        timekeeper_wake_.notify_one();
    }
    if (ledger_.has_free_slot()) {
        watcher_wake_.notify_one();
    }
}

void Engine::watch(const std::stop_token& stop) {
    const Lock lock(mutex_);
    while (!closed_) {
        // While the worker is full, or about to ask anyway, news of work is of no use.
        if (!ledger_.has_free_slot() || ledger_.expects_work()) {
            watcher_wake_.wait(mutex_);
            continue;
        }
        {
            const Unlock unlock(mutex_);
            session_->wait_for_work(stop);
        }
        ledger_.expect_work();
        wake_if_needed();
    }
}

void Engine::limit_time(RunningJob& job, Duration timeout) {
    const SteadyTime deadline = std::chrono::steady_clock::now() + timeout;
    const Lock lock(mutex_);
    ledger_.set_deadline(job, deadline);
    if (deadline < timekeeper_wakes_at_) {
        timekeeper_wake_.notify_one();
    }
}

void Engine::write(RunningJob& job, Changes changes, WriteDone done, bool wait) {
    JobWrite write{.lease = job.lease(), .changes = std::move(changes)};
    if (!wait) {
        const Lock lock(mutex_);
        ledger_.write(job, std::move(write), std::move(done));
        wake_if_needed();
        return;
    }
    std::atomic<bool> written = false;
    std::optional<std::shared_future<void>> ended;
    {
        const Lock lock(mutex_);
        ledger_.write(job, std::move(write), [&](WriteStatus status, JobWrite& sent) {
            done(status, sent);
            written = true;
        });
        ended = push_write(written, next_exchange_);
    }
    // The write may not have fitted in that exchange, and may then be in one that is under way.
    while (ended && (ended->wait(), !written)) {
        const Lock lock(mutex_);
        ended = push_write(written, exchanging_ ? this_exchange_ : next_exchange_);
    }
}

std::optional<std::shared_future<void>> Engine::push_write(const std::atomic<bool>& written,
                                                           std::optional<Signal>& signal) {
    while (!written && can_exchange()) {
        exchange();
    }
    wake_if_needed();
    return written ? std::nullopt : std::optional((signal ? *signal : signal.emplace()).ended);
}

void Engine::settle(RunningJob& job, JobWrite write) {
    const Lock lock(mutex_);
    ledger_.settle(job, std::move(write));
    // A blocking handler's thread goes on to look for work itself.
    if (!handler_.runner().blocks()) {
        wake_if_needed();
    }
    if (closed_) {
        closing_.notify_all();
    }
}

}  // namespace holdfast::detail
