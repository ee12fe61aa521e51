#include <sys/eventfd.h>

#include <algorithm>
#include <map>
#include <set>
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
#include "postgres/errors.hpp"
#include "postgres/outbox_rows.hpp"
#include "postgres/pool_state.hpp"

namespace holdfast::postgres {
namespace {

constexpr Duration relay_call_timeout = std::chrono::seconds{10};
/// So many events in each tick are a rush.
constexpr int rush_events = 4;
constexpr Duration rush_tick{20};
constexpr Backoff outage_backoff{.kind = Backoff::Kind::exponential,
                                 .delay = Duration{100},
                                 .jitter = 0.5,
                                 .cap = std::chrono::seconds{2}};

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
        // The session outlives the couriers, whose claims end with it.
        std::unique_ptr<Connection> session;
        {
            std::vector<std::jthread> couriers;
            couriers.reserve(capacity_.batches);
            for (std::uint32_t count = 0; count < capacity_.batches; ++count) {
                couriers.emplace_back([this] { carry(); });
            }
            for (std::uint32_t failures = 1; !stop_.stop_requested(); ++failures) {
                const Result<> ended = listen(session, wake.get());
                failures = is_listening_.exchange(false) ? 1 : failures;
                is_rushed_ = false;
                if (!ended) {
                    session.reset();
                    endure(ended.error(), failures);
                }
            }
        }
        const Lock lock(mutex_);
        return failure_ ? Result<RelayTotals>(fail(*failure_)) : totals_;
    }

private:
    struct Pause {
        std::uint32_t failures = 0;
        Deadline end;
    };

    Health check_health() {
        if (!is_listening_ || is_cut_off_) {
            return {Health::State::not_ready, "the relay cannot reach PostgreSQL"};
        }
        const Lock lock(reach_mutex_);
        if (stranded_.empty()) {
            return {};
        }
        return {Health::State::not_ready,
                fmt::format("the relay cannot reach the destination of '{}'", printable(*stranded_.begin()))};
    }

    Result<> listen(std::unique_ptr<Connection>& session, int wake) {
        session = HOLDFAST_TRY(Connection::open(pool_.state().url, pool_.state().options.connect_timeout));
        // A new id, as the server may not yet have noticed that the last session is gone.
        const auto id = static_cast<std::int64_t>(random_bits());
        const std::vector<Statement> greeting{{"select pg_advisory_lock($1)", {id}},
                                              {.sql = "listen holdfast_outbox"}};
        HOLDFAST_TRY(session->send(greeting, Deadline::after(relay_call_timeout)).rows);
        id_ = id;
        is_listening_ = true;
        const auto call = [&](std::string_view function) {
            const Statement statement{.sql = fmt::format("select {}(holdfast.sleepers_lock())", function)};
            return session->send({&statement, 1}, Deadline::after(relay_call_timeout)).rows;
        };
        while (!stop_.stop_requested()) {
            HOLDFAST_TRY(call("pg_advisory_lock_shared"));
            HOLDFAST_TRY(sleep_until_rush(*session, wake));
            HOLDFAST_TRY(call("pg_advisory_unlock_shared"));
            HOLDFAST_TRY(serve_rush(*session, wake));
        }
        return {};
    }

    /// Calls a courier for each NOTIFY, until they come in quick succession.
    Result<> sleep_until_rush(Connection& session, int wake) {
        // A writer that began before this relay slept will not notify, so the first looks come sooner.
        Duration wait{2};
        Deadline in_succession;
        for (int streak = 0; streak < rush_events && !stop_.stop_requested();) {
            call_courier();
            wait = std::min(wait * 2, options_.poll);
            if (HOLDFAST_TRY(session.await_notification(Deadline::after(wait), wake))) {
                streak = in_succession.expired() ? 0 : streak + 1;
                in_succession = Deadline::after(rush_tick / rush_events);
            }
        }
        return {};
    }

    /// Calls one for each tick, for as long as events keep coming. Writers are then spared the NOTIFY, and
    /// the batches are larger.
    Result<> serve_rush(Connection& session, int wake) {
        constexpr int ticks = 5;
        is_rushed_ = true;
        do {
            claimed_ = 0;
            for (int tick = 0; tick < ticks; ++tick) {
                call_courier();
                sleep_unless_stopped(rush_tick, stop_.get_token());
            }
            HOLDFAST_TRY(session.await_notification(Deadline::after({}), wake));
        } while (claimed_ >= std::size_t{ticks} * rush_events && !stop_.stop_requested());
        is_rushed_ = false;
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
        sleep_unless_stopped(outage_backoff.after(failures, random_fraction()), stop_.get_token());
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
            const Result<> toured = is_listening_ ? tour({.relay = id_, .id = claim_id}) : Result<>();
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
        forget_idle_topics(topics);
        if (topics.empty() && options_.until_empty) {
            stop_.request_stop();
        }
        for (const BusyTopic& topic : topics) {
            if (topic.has_work && !is_paused(topic.name) && !stop_.stop_requested()) {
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
        claimed_ += claim.rows.size();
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
        adjust_pause(topic, deliveries, verdict);
        note_reach(topic, deliveries);
        HOLDFAST_TRY(settle_claim(pool_, claimant, topic, verdict, Deadline::after(relay_call_timeout)));
        record(verdict);
        if (!is_rushed_ || claim.rows.size() == capacity_.events) {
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

    bool is_paused(const std::string& topic) {
        const Lock lock(mutex_);
        const auto pause = pauses_.find(topic);
        return pause != pauses_.end() && !pause->second.end.expired();
    }

    /// A topic pauses while its destination is away, or turns back whole batches.
    void adjust_pause(const std::string& topic, const Result<Deliveries>& deliveries,
                      const Judgement& verdict) {
        const bool is_turned_back =
            deliveries && (deliveries->size() == capacity_.events || verdict.setbacks.empty()) &&
            verdict.delivered.empty() && std::ranges::none_of(verdict.setbacks, &Setback::used_attempt);
        const Lock lock(mutex_);
        if (deliveries && !is_turned_back) {
            pauses_.erase(topic);
            return;
        }
        Pause& pause = pauses_[topic];
        pause.end = Deadline::after(outage_backoff.after(++pause.failures, random_fraction()));
        if (!deliveries) {
            log(pause.failures % 50 == 1 ? LogLevel::warning : LogLevel::debug,
                "the relay is waiting for its destination",
                {{"topic", topic}, {"error", deliveries.error().message}});
        }
    }

    /// A topic is stranded while its destination gives no verdict on any event that is sent.
    void note_reach(const std::string& topic, const Result<Deliveries>& deliveries) {
        const auto is_tried = [](const Result<>& one) {
            return one || one.error().kind != ErrorKind::cancelled;
        };
        const auto is_answered = [&](const Result<>& one) {
            return one || (is_tried(one) && one.error().kind != ErrorKind::refused &&
                           one.error().kind != ErrorKind::unknown_outcome);
        };
        const Lock lock(reach_mutex_);
        if (deliveries && std::ranges::any_of(*deliveries, is_answered)) {
            stranded_.erase(topic);
        } else if (!deliveries || std::ranges::any_of(*deliveries, is_tried)) {
            stranded_.insert(topic);
        }
    }

    /// Another relay may have delivered their events, and then no batch would tell of the outage's end.
    void forget_idle_topics(const std::vector<BusyTopic>& busy) {
        const Lock lock(reach_mutex_);
        std::erase_if(stranded_, [&](const std::string& topic) {
            return std::ranges::find(busy, topic, &BusyTopic::name) == busy.end();
        });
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
    std::atomic<std::int64_t> id_ = 0;
    std::atomic<bool> is_listening_ = false;
    std::atomic<bool> is_cut_off_ = false;
    std::atomic<bool> is_rushed_ = false;
    std::atomic<std::size_t> claimed_ = 0;

    Mutex mutex_;
    Condition changed_;
    bool is_called_ HOLDFAST_GUARDED_BY(mutex_) = false;
    std::map<std::string, Pause> pauses_ HOLDFAST_GUARDED_BY(mutex_);
    RelayTotals totals_ HOLDFAST_GUARDED_BY(mutex_);
    std::optional<Error> failure_ HOLDFAST_GUARDED_BY(mutex_);

    /// Apart from `mutex_`, which is held while logging: a probe must not wait for stderr.
    Mutex reach_mutex_;
    std::set<std::string> stranded_ HOLDFAST_GUARDED_BY(reach_mutex_);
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
