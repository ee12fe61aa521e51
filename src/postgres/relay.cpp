#include <sys/eventfd.h>

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include <holdfast/core/health.hpp>
#include <holdfast/core/log.hpp>

#include "core/file.hpp"
#include "core/random.hpp"
#include "core/range.hpp"
#include "core/text.hpp"
#include "core/thrown.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"
#include "postgres/claims.hpp"
#include "postgres/cleaning.hpp"
#include "postgres/destinations.hpp"
#include "postgres/errors.hpp"
#include "postgres/listener.hpp"
#include "postgres/outbox_rows.hpp"
#include "postgres/pool_state.hpp"

namespace holdfast::postgres {
namespace {

/// The caller's thread listens and keeps time. Couriers, one for each batch that the sink takes at a time,
/// claim, deliver and settle.
class Relay {
public:
    Relay(const Pool& pool, Sink& sink, const RelayOptions& options)
        : pool_(pool), sink_(sink), options_(options), capacity_(sink.capacity()) {}

    Result<RelayTotals> run(const std::stop_token& stop) {
        const FileDescriptor wake(::eventfd(0, EFD_CLOEXEC));
        if (!wake) {
            return fail(system_error("making an eventfd", errno));
        }
        const std::stop_callback link(stop, ForwardStop{stop_});
        const std::stop_callback on_stop(stop_.get_token(), [&] {
            ::eventfd_write(wake.get(), 1);
            const Lock lock(mutex_);
            changed_.notify_all();
        });
        const auto health = watch_health([this] { return check_health(); });
        {
            std::vector<std::jthread> couriers;
            couriers.reserve(capacity_.batches);
            for (std::uint32_t count = 0; count < capacity_.batches; ++count) {
                couriers.emplace_back([this] { carry(); });
            }
            for (std::uint32_t failures = 1; !stop_.stop_requested(); ++failures) {
                const std::int64_t last_session = listener_.id();
                if (const Result<> ended = listener_.listen(stop_.get_token(), wake.get()); !ended) {
                    failures = listener_.id() == last_session ? failures : 1;
                    endure(ended.error(), failures);
                }
            }
        }
        const Lock lock(mutex_);
        return failure_ ? Result<RelayTotals>(fail(*failure_)) : totals_;
    }

private:
    Health check_health() {
        if (!listener_.is_listening() || is_cut_off_) {
            return {Health::State::not_ready, "the relay cannot reach PostgreSQL"};
        }
        if (const auto topic = destinations_.stranded_topic()) {
            return {Health::State::not_ready,
                    fmt::format("the relay cannot reach the destination of '{}'", printable(*topic))};
        }
        return {};
    }

    /// Waits out an error of the database's, or ends the run if waiting cannot mend it.
    void endure(const Error& error, std::uint32_t failures) {
        if (error.kind == ErrorKind::permanent) {
            {
                const Lock lock(mutex_);
                failure_ = failure_.value_or(error);
            }
            stop_.request_stop();
            return;
        }
        log(failures == 1 ? LogLevel::warning : LogLevel::debug, "the relay is waiting for PostgreSQL",
            {{"error", error.message}});
        sleep_unless_stopped(relay_pause(failures), stop_.get_token());
    }

    void call_courier() {
        const Lock lock(mutex_);
        is_called_ = true;
        changed_.notify_one();
    }

    bool await_call() {
        const Lock lock(mutex_);
        while (!is_called_ && !stop_.stop_requested()) {
            changed_.wait(mutex_);
        }
        is_called_ = false;
        return !stop_.stop_requested();
    }

    void carry() {
        const auto claim_id = static_cast<std::int64_t>(random_bits());
        std::uint32_t failures = 0;
        while (await_call()) {
            const Result<> toured =
                listener_.is_listening() ? tour({.relay = listener_.id(), .id = claim_id}) : Result<>();
            is_cut_off_ = !toured;
            failures = toured ? 0 : failures + 1;
            if (!toured) {
                endure(toured.error(), failures);
            }
        }
    }

    /// Gives each topic one batch.
    Result<> tour(const Claimant& claimant) {
        auto topics = HOLDFAST_TRY(find_busy_topics(pool_, Deadline::after(relay_call_timeout)));
        std::erase_if(topics, [&](const BusyTopic& topic) {
            return !options_.topics.empty() && std::ranges::count(options_.topics, topic.name) == 0;
        });
        destinations_.forget_all_but(topics);
        if (topics.empty() && options_.until_empty) {
            stop_.request_stop();
        }
        for (const BusyTopic& topic : topics) {
            if (topic.has_work && !destinations_.is_paused(topic.name) && !stop_.stop_requested()) {
                HOLDFAST_TRY(carry_batch(claimant, topic.name));
            }
        }
        clean_up_if_due(pool_, {});
        return {};
    }

    Result<> carry_batch(const Claimant& claimant, const std::string& topic) {
        const Deadline lease = Deadline::after(options_.lease);
        const Claim claim = HOLDFAST_TRY(claim_rows(pool_, claimant, topic, capacity_.events, lease));
        if (claim.held_some || claim.rows.size() == capacity_.events) {
            call_courier();
        }
        listener_.count_claimed(claim.rows.size());
        if (claim.rows.empty()) {
            return {};
        }
        // Whatever their state: skipping a row that another relay has failed on since would break the order.
        const auto events = HOLDFAST_TRY(read_events(
            pool_, "payload", {"holdfast.outbox where id = any ($1) order by id", {claim.rows}}, lease));
        const Result<Deliveries> deliveries = offer(
            {.events = events, .deadline = lease.reserving(options_.lease / 10), .stop = stop_.get_token()});
        const Judgement verdict = deliveries ? judge_deliveries(events, *deliveries, options_,
                                                                Clock::system().wall(), random_fraction())
                                             : Judgement{};
        // Before the claim ends, so that no other courier runs into the same outage.
        destinations_.note(topic, deliveries, verdict);
        HOLDFAST_TRY(settle_claim(pool_, claimant, topic, verdict, Deadline::after(relay_call_timeout)));
        record(verdict);
        if (!listener_.is_rushed() || claim.rows.size() == capacity_.events) {
            call_courier();
        }
        return {};
    }

    Result<Deliveries> offer(const Batch& batch) {
        if (batch.events.empty() || batch.deadline.expired()) {
            return Deliveries(batch.events.size(), fail(Error::cancelled("out of time")));
        }
        try {
            Deliveries deliveries = HOLDFAST_TRY(sink_.deliver(batch));
            if (deliveries.size() != batch.events.size()) {
                return fail(Error::permanent("the sink did not give one result for each event"));
            }
            return deliveries;
        } catch (...) {
            return fail(error_of_throw());
        }
    }

    void record(const Judgement& verdict) {
        const auto count = [&](std::string_view outcome, std::uint64_t events) {
            pool_.state()
                .counter("holdfast_postgres_outbox_deliveries_total", "Tries to deliver an event", "outcome",
                         outcome)
                .add(events);
        };
        count("delivered", verdict.delivered.size());
        const Lock lock(mutex_);
        totals_.delivered += verdict.delivered.size();
        for (const Setback& setback : verdict.setbacks) {
            const std::string_view retried = setback.used_attempt() ? "failed" : "postponed";
            count(setback.wait ? retried : "set_aside", 1);
            totals_.set_aside += setback.wait ? 0 : 1;
            // An event's later failures, short of the last, are no news.
            log(setback.wait && !setback.event->error.empty() ? LogLevel::debug : LogLevel::warning,
                setback.wait ? "an event was not delivered, and will be tried again"
                             : "an event was set aside",
                {{"row", std::to_string(setback.event->row)},
                 {"topic", setback.event->topic},
                 {"error", setback.error}});
        }
    }

    const Pool& pool_;
    Sink& sink_;
    const RelayOptions& options_;
    const Sink::Capacity capacity_;
    std::stop_source stop_;
    Listener listener_{pool_, options_.poll, [this] { call_courier(); }};
    Destinations destinations_{capacity_.events};
    std::atomic<bool> is_cut_off_ = false;

    Mutex mutex_;
    Condition changed_;
    bool is_called_ HOLDFAST_GUARDED_BY(mutex_) = false;
    RelayTotals totals_ HOLDFAST_GUARDED_BY(mutex_);
    std::optional<Error> failure_ HOLDFAST_GUARDED_BY(mutex_);
};

}  // namespace

Result<> RelayOptions::validate() const {
    for (const std::string& topic : topics) {
        HOLDFAST_TRY(validate_name("a topic", topic, true));
    }
    HOLDFAST_TRY(validate_range("attempts", attempts, 1, 1'000'000));
    HOLDFAST_TRY(validate_range("the lease", lease, Duration{100}, std::chrono::hours{1}));
    HOLDFAST_TRY(validate_timeout("poll", poll));
    return backoff.validate();
}

Result<RelayTotals> relay(const Pool& pool, Sink& sink, const RelayOptions& options,
                          const std::stop_token& stop) {
    HOLDFAST_TRY(options.validate());
    HOLDFAST_TRY(validate_range("the sink's events in a batch", sink.capacity().events, 1, 10'000));
    HOLDFAST_TRY(validate_range("the sink's batches at a time", sink.capacity().batches, 1, 256));
    return Relay(pool, sink, options).run(stop);
}

}  // namespace holdfast::postgres
