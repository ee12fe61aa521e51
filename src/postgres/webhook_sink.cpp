#include <future>

#include <fmt/core.h>

#include <holdfast/http/problem.hpp>
#include <holdfast/postgres/sink.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "http/url.hpp"

namespace holdfast::postgres {
namespace {

http::Headers headers_of_event(const StoredEvent& event) {
    return {{"Idempotency-Key", '"' + event.id + '"'},
            {"Holdfast-Topic", http::header_text(event.topic)},
            {"Holdfast-Key", http::header_text(event.key)},
            {"Holdfast-Event-Name", http::header_text(event.name)},
            {"Holdfast-Tenant", http::header_text(event.tenant)},
            {"Holdfast-Attempt", std::to_string(event.attempts + 1)}};
}

/// Only what the receiver holds against this very event may set it aside at once.
Result<> delivery_of(Result<http::Response> reply) {
    if (!reply) {
        const bool was_sent = reply.error().kind == ErrorKind::unknown_outcome;
        return fail(was_sent ? reply.error() : Error::refused(reply.error().message));
    }
    const int status = reply->status;
    auto success = http::expect_success(*std::move(reply));
    if (success) {
        return {};
    }
    Error error = std::move(success).error();
    if (status == 400 || status == 413 || status == 422) {
        error.kind = ErrorKind::permanent;
    } else if (status == 502 || status == 503 || status == 504) {
        // These kinds tell the relay that the receiver is away.
        error.kind = status == 503 ? ErrorKind::refused : ErrorKind::unknown_outcome;
    } else if (error.kind != ErrorKind::throttled) {
        error.kind = ErrorKind::transient;
    }
    return fail(std::move(error));
}

class WebhookSink final : public Sink {
public:
    WebhookSink(std::string url, http::Headers headers, Duration timeout, http::Client client)
        : url_(std::move(url)), headers_(std::move(headers)), timeout_(timeout), client_(std::move(client)) {}

    Result<Deliveries> deliver(const Batch& batch) override {
        bool is_first = true;
        return deliver_in_waves(batch, [&](std::span<const StoredEvent* const> wave) {
            // A post that the lease cut short would cost its event an attempt.
            if (!std::exchange(is_first, false) && batch.deadline.left() < timeout_) {
                return Deliveries(wave.size(), fail(Error::cancelled("out of time")));
            }
            std::vector<std::future<Result<>>> posts;
            for (const StoredEvent* event : wave) {
                posts.push_back(post(*event, Deadline::after(timeout_).within(batch.deadline)));
            }
            Deliveries deliveries;
            for (auto& posted : posts) {
                deliveries.push_back(posted.get());
            }
            return deliveries;
        });
    }

    /// Small batches, and several, so that one slow post holds up little else.
    [[nodiscard]] Capacity capacity() const override { return {.events = 16, .batches = 4}; }

private:
    std::future<Result<>> post(const StoredEvent& event, const Deadline& deadline) const {
        http::Request request{.method = "POST", .url = url_, .headers = headers_of_event(event)};
        std::erase_if(request.headers, [](const http::Header& header) { return header.value.empty(); });
        request.headers.insert(request.headers.end(), headers_.begin(), headers_.end());
        request.body = event.payload;
        request.deadline = deadline;
        request.trace = {.parent = event.traceparent, .correlation_id = event.correlation_id};
        const auto done = std::make_shared<std::promise<Result<>>>();
        std::future<Result<>> posted = done->get_future();
        client_.start(std::move(request), [done](Result<http::Response> reply) {
            done->set_value(delivery_of(std::move(reply)));
        });
        return posted;
    }

    std::string url_;
    http::Headers headers_;
    Duration timeout_;
    http::Client client_;
};

}  // namespace

Result<std::shared_ptr<Sink>> webhook_sink(std::string url, http::Headers headers, Duration timeout,
                                           http::ClientOptions options) {
    HOLDFAST_TRY(http::parse_http_url(url));
    HOLDFAST_TRY(http::validate_headers(headers));
    HOLDFAST_TRY(validate_timeout("the timeout", timeout));
    for (const http::Header& own : headers_of_event({})) {
        if (http::find_header(headers, own.name)) {
            return fail(Error::invalid_input(fmt::format("the header {} is set for each event", own.name)));
        }
    }
    if (!http::find_header(headers, "Content-Type")) {
        headers.push_back({"Content-Type", "application/json"});
    }
    // A receiver that cannot be reached must be told from one that is slow to answer.
    options.connect_timeout = std::min(options.connect_timeout, std::max(timeout / 2, Duration{1}));
    return std::make_shared<WebhookSink>(std::move(url), std::move(headers), timeout,
                                         HOLDFAST_TRY(http::Client::create(std::move(options))));
}

}  // namespace holdfast::postgres
