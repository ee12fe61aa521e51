#include <algorithm>
#include <thread>

#include <holdfast/kafka/producer.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "kafka/envelope.hpp"
#include "kafka/handle.hpp"
#include "kafka/tracing.hpp"

namespace holdfast::kafka {
namespace {

/// The answers to one call, which may leave before they are all in.
struct Answers {
    Mutex mutex;
    Condition changed;
    std::vector<Result<Position>> results HOLDFAST_GUARDED_BY(mutex);
    std::size_t awaited HOLDFAST_GUARDED_BY(mutex) = 0;

    void set(std::size_t index, Result<Position> result) {
        const Lock lock(mutex);
        results[index] = std::move(result);
        if (--awaited == 0) {
            changed.notify_one();
        }
    }
};

/// Travels with a message, from `enqueue` to `take_report`.
struct Ticket {
    std::shared_ptr<Answers> answers;
    std::size_t index = 0;
};

void take_report(const rd_kafka_message_t& message) {
    const std::unique_ptr<Ticket> ticket(static_cast<Ticket*>(message._private));
    if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        ticket->answers->set(ticket->index,
                             Position{.partition = message.partition, .offset = message.offset});
        return;
    }
    Error error = to_error(message.err);
    const bool unsure = rd_kafka_message_status(&message) != RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
    ticket->answers->set(ticket->index, fail(unsure ? Error::unknown_outcome(error.message) : error));
}

Result<> enqueue(const Handle& handle, const Message& message, Ticket contents) {
    HOLDFAST_TRY(validate_topic(message.topic));
    Owned<rd_kafka_headers_t, rd_kafka_headers_destroy> headers(rd_kafka_headers_new(message.headers.size()));
    const auto data = [](const Bytes& bytes) { return bytes ? const_cast<char*>(bytes->data()) : nullptr; };
    const auto size = [](const Bytes& bytes) { return bytes ? bytes->size() : 0; };
    const auto add = [&](const Header& header) {
        rd_kafka_header_add(headers.get(), header.name.data(), std::ssize(header.name), data(header.value),
                            static_cast<ssize_t>(size(header.value)));
    };
    std::ranges::for_each(message.headers, add);
    std::ranges::for_each(trace_headers(current_trace(), message), add);
    auto ticket = std::make_unique<Ticket>(std::move(contents));
    HOLDFAST_TRY(to_result(rd_kafka_producev(
        handle.get(), RD_KAFKA_VTYPE_TOPIC, message.topic.c_str(), RD_KAFKA_VTYPE_MSGFLAGS,
        RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, data(message.key), size(message.key), RD_KAFKA_VTYPE_VALUE,
        data(message.value), size(message.value), RD_KAFKA_VTYPE_HEADERS, headers.get(),
        RD_KAFKA_VTYPE_OPAQUE, ticket.get(), RD_KAFKA_VTYPE_END)));
    // The message owns them now.
    std::ignore = headers.release();
    std::ignore = ticket.release();
    return {};  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): `take_report` frees it
}

void hear_reports(const std::stop_token& stop, rd_kafka_t* client) {
    while (!stop.stop_requested()) {
        rd_kafka_poll(client, 100);
    }
    // What is left has no caller waiting, but its tickets must come back.
    rd_kafka_purge(client, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    rd_kafka_flush(client, 1000);
}

struct Sender {
    std::unique_ptr<Handle> handle;
    std::jthread listener{hear_reports, handle->get()};
};

}  // namespace

struct Producer::State {
    Properties settings;
    Counter& acknowledged;
    Counter& failed;
    Mutex mutex{};
    std::shared_ptr<Sender> current HOLDFAST_GUARDED_BY(mutex){};

    /// A client that has lost track of its sequence numbers gives up for good, and is replaced.
    Result<std::shared_ptr<Sender>> sender() {
        const Lock lock(mutex);
        if (!current || !current->handle->usable()) {
            auto handle = HOLDFAST_TRY(Handle::open(RD_KAFKA_PRODUCER, settings, {.delivered = take_report}));
            current = std::make_shared<Sender>(std::move(handle));
        }
        return current;
    }
};

Result<Producer> Producer::open(const Cluster& cluster, Metrics& metrics) {
    const auto counter = [&](const char* outcome) -> Counter& {
        return metrics.counter("holdfast_kafka_sent_total", "Messages sent to Kafka", {{"outcome", outcome}});
    };
    auto state = std::make_shared<State>(HOLDFAST_TRY(producer_settings(cluster)), counter("acknowledged"),
                                         counter("failed"));
    HOLDFAST_TRY(state->sender());
    return Producer(std::move(state));
}

Result<Position> Producer::send(const Message& message, const std::stop_token& stop) const {
    return std::move(send_all({&message, 1}, stop).front());
}

std::vector<Result<Position>> Producer::send_all(std::span<const Message> messages,
                                                 const std::stop_token& stop, Deadline deadline) const {
    const auto sender = state_->sender();
    const auto answers = std::make_shared<Answers>();
    {
        const Lock lock(answers->mutex);
        answers->results.assign(messages.size(), fail(Error::unknown_outcome("no answer had come yet")));
        answers->awaited = messages.size();
    }
    for (std::size_t index = 0; index < messages.size(); ++index) {
        const Result<> queued = sender.and_then([&](const auto& usable) {
            return enqueue(*usable->handle, messages[index], {.answers = answers, .index = index});
        });
        if (!queued) {
            answers->set(index, fail(queued.error()));
        }
    }
    const std::stop_callback on_stop(stop, [&] {
        const Lock lock(answers->mutex);
        answers->changed.notify_one();
    });
    const Lock lock(answers->mutex);
    while (answers->awaited > 0 && !stop.stop_requested() && !deadline.expired()) {
        answers->changed.wait_until(answers->mutex, Clock::system().steady() + deadline.left());
    }
    std::vector<Result<Position>> results = answers->results;
    for (std::size_t index = 0; index < results.size(); ++index) {
        (results[index] ? state_->acknowledged : state_->failed).add();
        if (!results[index] && sender) {
            Error& error = results[index].error();
            error =
                (*sender)->handle->explain(error).within("sending to " + printable(messages[index].topic));
        }
    }
    return results;
}

}  // namespace holdfast::kafka
