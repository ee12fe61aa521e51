#include <algorithm>

#include <holdfast/kafka/producer.hpp>
#include <holdfast/kafka/sink.hpp>

#include "core/try.hpp"
#include "kafka/tracing.hpp"

namespace holdfast::kafka {
namespace {

Message message_of(const postgres::StoredEvent* event) {
    Message message{.topic = event->topic,
                    .key = event->key.empty() ? Bytes() : event->key,
                    .value = event->payload,
                    .headers = {{"event-id", event->id}, {"event-name", event->name}}};
    if (!event->tenant.empty()) {
        message.headers.push_back({"tenant", event->tenant});
    }
    std::ranges::move(trace_headers(Trace::received(event->traceparent, "", event->correlation_id), message),
                      std::back_inserter(message.headers));
    return message;
}

/// Only what is wrong with the event itself sets it aside at once.
Result<> delivery_of(const Result<Position>& sent) {
    if (sent) {
        return {};
    }
    const Error& error = sent.error();
    if (error.code == ErrorCode::invalid_input) {
        return fail(error);
    }
    // A missing topic or permission may yet be mended. A refused login, which times out, is no event's fault.
    const bool of_the_topic = error.kind == ErrorKind::permanent && error.code != ErrorCode::timed_out;
    return fail(of_the_topic ? Error::transient(error.message) : Error::refused(error.message));
}

class KafkaSink final : public postgres::Sink {
public:
    explicit KafkaSink(Producer producer) : producer_(std::move(producer)) {}

    Result<postgres::Deliveries> deliver(const postgres::Batch& batch) override {
        postgres::Deliveries deliveries = postgres::deliver_in_waves(batch, [&](auto events) {
            std::vector<Message> messages;
            std::ranges::transform(events, std::back_inserter(messages), message_of);
            postgres::Deliveries wave;
            std::ranges::transform(producer_.send_all(messages, batch.stop, batch.deadline),
                                   std::back_inserter(wave), delivery_of);
            return wave;
        });
        const auto is = [](const Result<>& delivery, ErrorKind kind) {
            return !delivery && delivery.error().kind == kind;
        };
        const bool away = !deliveries.empty() && is(deliveries.front(), ErrorKind::refused) &&
                          std::ranges::all_of(deliveries, [&](const Result<>& delivery) {
                              return is(delivery, ErrorKind::refused) || is(delivery, ErrorKind::cancelled);
                          });
        if (away) {
            return fail(Error::transient(deliveries.front().error().message));
        }
        return deliveries;
    }

    [[nodiscard]] Capacity capacity() const override { return {.events = 1000, .batches = 2}; }

private:
    Producer producer_;
};

}  // namespace

Result<std::shared_ptr<postgres::Sink>> outbox_sink(const Cluster& cluster, Metrics& metrics) {
    // A message should have expired by the time that its batch's lease has.
    Cluster brief = cluster;
    brief.timeout = std::min<Duration>(cluster.timeout, std::chrono::seconds{10});
    return std::make_shared<KafkaSink>(HOLDFAST_TRY(Producer::open(brief, metrics)));
}

}  // namespace holdfast::kafka
