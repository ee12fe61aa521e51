#include "kafka/handling.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/core/backoff.hpp>
#include <holdfast/core/log.hpp>
#include <holdfast/core/units.hpp>

#include "core/random.hpp"
#include "core/text.hpp"
#include "core/thrown.hpp"
#include "kafka/envelope.hpp"
#include "kafka/tracing.hpp"

namespace holdfast::kafka {
namespace {

/// For a wait whose length nobody has stated.
constexpr Backoff unstated_wait{.kind = Backoff::Kind::exponential,
                                .delay = Duration{250},
                                .jitter = 0.25,
                                .cap = std::chrono::seconds{30}};

std::string name_of(const Record& record) {
    return fmt::format("{}[{}]@{}", record.topic, record.position.partition, record.position.offset);
}

}  // namespace

Verdict judge(const ConsumerOptions& options, const Delivery& delivery, const Error& error, double random) {
    const bool told_to_wait = error.kind == ErrorKind::throttled || error.kind == ErrorKind::refused;
    if (told_to_wait && delivery.postponements < options.max_postponements) {
        return {.kind = Verdict::Kind::postponed,
                .delay = error.retry_after > Duration{}
                             ? std::min(error.retry_after, max_duration)
                             : unstated_wait.after(delivery.postponements + 1, random)};
    }
    const bool may_repeat = error.kind == ErrorKind::transient ||
                            (error.kind == ErrorKind::unknown_outcome && options.idempotent);
    if (may_repeat && delivery.record.attempt <= options.retry_delays.size()) {
        return {.kind = Verdict::Kind::retried, .delay = options.retry_delays[delivery.record.attempt - 1]};
    }
    return {.kind = Verdict::Kind::dead};
}

Subscription::Subscription(const ConsumerOptions& options) {
    for (const std::string& topic : options.topics) {
        const Route route{.topic = topic, .group = options.group};
        sources_[topic] = sources_[route.replay()] = {.origin = topic};
        for (const Duration delay : options.ordered ? std::vector<Duration>() : options.retry_delays) {
            sources_[route.retry(delay)] = {.origin = topic, .delay = delay};
        }
    }
}

std::vector<std::string> Subscription::topics() const {
    std::vector<std::string> names;
    names.reserve(sources_.size());
    for (const auto& [name, source] : sources_) {
        names.push_back(name);
    }
    return names;
}

Delivery Subscription::receive(Record record, const Clock& clock) const {
    Delivery delivery{.offset = record.position.offset};
    const auto size = [](const Bytes& bytes) { return bytes ? bytes->size() : 0; };
    delivery.bytes = size(record.key) + size(record.value);
    for (const Header& header : record.headers) {
        delivery.bytes += sizeof(header) + header.name.size() + size(header.value);
    }
    const Source& source = sources_.at(record.topic);
    if (source.origin == record.topic) {
        delivery.record = std::move(record);
        return delivery;
    }
    DeadLetter failure = unwrap(std::move(record), source.origin);
    delivery.record = std::move(failure.record);
    ++delivery.record.attempt;
    // The failure was stamped by another machine's clock, which must not stretch the wait.
    delivery.due = clock.steady() + source.delay -
                   std::clamp(clock.wall() - failure.failed_at, Duration{}, source.delay);
    return delivery;
}

Handling::Handling(const ConsumerOptions& options, const Handler& handler, Producer producer)
    : options_(options),
      handler_(handler),
      producer_(std::move(producer)),
      time_(options.metrics->histogram("holdfast_kafka_handler_seconds", "How long handlers took",
                                       {{"group", options.group}})) {}

Counter& Handling::attempts(std::string outcome) const {
    return options_.metrics->counter("holdfast_kafka_attempts_total",
                                     "Attempts at records, by what came of them",
                                     {{"group", options_.group}, {"outcome", std::move(outcome)}});
}

bool Handling::advance(Delivery& delivery, const std::stop_token& stop) const {
    if (!delivery.hand_off) {
        const SteadyTime start = Clock::system().steady();
        const Result<> result = attempt(delivery.record, stop);
        time_.observe(Clock::system().steady() - start);
        if (result) {
            succeeded_.add();
            return true;
        }
        if (!stop.stop_requested()) {
            settle(delivery, result.error());
        }
    }
    return delivery.hand_off && hand_off(delivery, stop);
}

Result<> Handling::attempt(const Record& record, const std::stop_token& stop) const {
    const Trace trace = trace_of(record);
    const TraceScope scope(trace);
    try {
        return handler_(record, stop);
    } catch (...) {
        return fail(error_of_throw(ErrorKind::transient));
    }
}

void Handling::settle(Delivery& delivery, const Error& error) const {
    const Verdict verdict = judge(options_, delivery, error, random_fraction());
    const SteadyTime due = Clock::system().steady() + verdict.delay;
    if (verdict.kind == Verdict::Kind::postponed) {
        postponed_.add();
        ++delivery.postponements;
        delivery.due = due;
        return;
    }
    const bool dead = verdict.kind == Verdict::Kind::dead;
    (dead ? dead_ : retried_).add();
    log(dead ? LogLevel::warning : LogLevel::info,
        dead ? "a Kafka record is a dead letter" : "a Kafka record will be tried again",
        {{"record", name_of(delivery.record)},
         {"group", options_.group},
         {"error", printable(error.message)}});
    delivery.postponements = 0;
    if (!dead && options_.ordered) {
        ++delivery.record.attempt;
        delivery.due = due;
        return;
    }
    const Route route{.topic = delivery.record.topic, .group = options_.group};
    delivery.hand_off = wrap({.record = delivery.record,
                              .kind = std::string(to_string(error.kind)),
                              .error = error.message,
                              .failed_at = Clock::system().wall()},
                             dead ? route.dead_letters() : route.retry(verdict.delay));
}

bool Handling::hand_off(Delivery& delivery, const std::stop_token& stop) const {
    const Result<Position> sent = producer_.send(*delivery.hand_off, stop);
    if (!sent) {
        log(LogLevel::error, "a failed Kafka record cannot be handed off, and holds up its partition",
            {{"record", name_of(delivery.record)},
             {"group", options_.group},
             {"error", sent.error().message}});
        delivery.due =
            Clock::system().steady() + unstated_wait.after(++delivery.postponements, random_fraction());
    }
    return sent.has_value();
}

}  // namespace holdfast::kafka
