#include <algorithm>
#include <thread>

#include <holdfast/core/deadline.hpp>
#include <holdfast/core/health.hpp>
#include <holdfast/core/log.hpp>
#include <holdfast/kafka/consumer.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"
#include "kafka/envelope.hpp"
#include "kafka/lag.hpp"
#include "kafka/member.hpp"
#include "kafka/queries.hpp"

namespace holdfast::kafka {
namespace {

std::vector<std::string> all_topics(const ConsumerOptions& options) {
    std::vector<std::string> topics = options.topics;
    std::ranges::copy(side_topics(options), std::back_inserter(topics));
    return topics;
}

Result<> validate(const ConsumerOptions& options, const Handler& handler) {
    if (options.group.empty() || options.topics.empty() || !handler || options.metrics == nullptr) {
        return fail(Error::invalid_input("a Kafka consumer needs a group, a topic, a handler and metrics"));
    }
    HOLDFAST_TRY(validate_range("concurrency", options.concurrency, 1, 1024));
    HOLDFAST_TRY(validate_range("max_buffered", options.max_buffered, 1, 1'000'000));
    HOLDFAST_TRY(validate_range("the number of retry_delays", options.retry_delays.size(), 0, 1000));
    HOLDFAST_TRY(validate_duration("grace", options.grace));
    for (const Duration delay : options.retry_delays) {
        HOLDFAST_TRY(validate_duration("a retry delay", delay));
    }
    for (const std::string& topic : all_topics(options)) {
        HOLDFAST_TRY(validate_topic(topic));
    }
    return {};
}

/// Waits for the cluster, and makes sure that no record will find its next topic missing.
Result<> await_topics(const Handle& handle, std::vector<std::string> topics, const std::stop_token& stop) {
    // A topic that was only just created takes a moment to be known to every broker.
    constexpr int rounds_for_new_topics = 8;
    for (int round = 0; !stop.stop_requested();) {
        std::vector<std::string> missing;
        for (std::size_t next = 0; next < topics.size() && !stop.stop_requested();) {
            const auto found = partitions_of(handle, topics[next], std::chrono::seconds{2});
            if (found) {
                ++next;
            } else if (found.error().code == ErrorCode::not_found) {
                missing.push_back(topics[next++]);
            } else if (found.error().kind == ErrorKind::permanent) {
                return fail(found.error());
            } else {
                log(LogLevel::warning, "waiting for Kafka", {{"error", found.error().message}});
                sleep_unless_stopped(Duration{500}, stop);
            }
        }
        if (missing.empty()) {
            break;
        }
        if (++round == rounds_for_new_topics) {
            std::string message = "create these Kafka topics, or set allow.auto.create.topics:";
            for (const std::string& topic : missing) {
                message += " " + topic;
            }
            return fail(Error::not_found(std::move(message)));
        }
        topics = std::move(missing);
        sleep_unless_stopped(Duration{250}, stop);
    }
    return {};
}

/// The threads that run handlers. Its end stops and awaits them.
class Crew {
public:
    Crew(Lanes& lanes, const Handling& handling, std::uint32_t size) : lanes_(lanes) {
        std::generate_n(std::back_inserter(threads_), size, [&] {
            return std::jthread([&lanes, &handling](const std::stop_token& stop) {
                const std::stop_callback on_stop(stop, [&] { lanes.close(); });
                while (std::optional<Lanes::Turn> turn = lanes.take()) {
                    const bool done = handling.advance(turn->delivery, turn->stop);
                    lanes.give_back(*std::move(turn), done);
                }
            });
        });
    }
    Crew(const Crew&) = delete;
    Crew& operator=(const Crew&) = delete;
    ~Crew() { interrupt(); }

    void interrupt() { lanes_.drain(lanes_.heads(), Duration{}); }

private:
    Lanes& lanes_;
    std::vector<std::jthread> threads_;
};

Health health_of(const LagMeter& meter, const Shutdown& shutdown) {
    if (shutdown.begin.stop_requested()) {
        return {Health::State::not_ready, "the Kafka consumer is shutting down"};
    }
    return meter.answered() ? Health{} : Health{Health::State::not_ready, "Kafka does not answer"};
}

Result<> serve(Member& member, Lanes& lanes, Crew& crew, Duration grace, const Shutdown& shutdown) {
    {
        const std::stop_callback on_shutdown(shutdown.begin, [&] { lanes.close(); });
        while (!shutdown.begin.stop_requested()) {
            HOLDFAST_TRY(member.step());
        }
    }
    lanes.close();
    // The member stays in its group for as long as a handler runs, so that nobody else gets that record.
    for (const Deadline end = Deadline::after(grace); !lanes.idle();) {
        if (end.expired() || shutdown.hurry.stop_requested()) {
            crew.interrupt();
        }
        HOLDFAST_TRY(member.step());
    }
    return member.flush().map_error([](const Error& error) {
        return error.within("the last offsets were not committed, so some records will be handled again");
    });
}

}  // namespace

std::vector<std::string> side_topics(const ConsumerOptions& options) {
    std::vector<std::string> topics = Subscription(options).topics();
    for (const std::string& topic : options.topics) {
        std::ranges::replace(topics, topic, Route{.topic = topic, .group = options.group}.dead_letters());
    }
    return topics;
}

Result<> consume(const Cluster& cluster, const ConsumerOptions& options, const Handler& handler,
                 const Shutdown& shutdown) {
    HOLDFAST_TRY(validate(options, handler));
    const Handling handling(options, handler, HOLDFAST_TRY(Producer::open(cluster, *options.metrics)));
    const Subscription subscription(options);
    Lanes lanes(options.max_buffered);
    Member member(cluster, options, subscription, lanes);
    HOLDFAST_TRY(member.connect());
    auto health = watch_health([] { return Health{Health::State::not_ready, "waiting for Kafka"}; });
    HOLDFAST_TRY(await_topics(member.handle(), all_topics(options), shutdown.begin));
    if (shutdown.begin.stop_requested()) {
        return {};
    }
    HOLDFAST_TRY(member.join());
    const LagMeter meter(member.handle(), lanes, options, subscription.topics());
    const auto running_health = watch_health([&] { return health_of(meter, shutdown); });
    health.reset();
    Crew crew(lanes, handling, options.concurrency);
    return serve(member, lanes, crew, options.grace, shutdown);
}

}  // namespace holdfast::kafka
