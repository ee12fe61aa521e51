#include <fmt/core.h>

#include <holdfast/http/problem.hpp>
#include <holdfast/http/webhook.hpp>

#include "core/ascii.hpp"
#include "core/try.hpp"
#include "http/digest.hpp"
#include "http/url.hpp"

namespace holdfast::http {
namespace {

Headers headers_of(const Delivery& delivery) {
    return {{"Idempotency-Key", idempotency_key(delivery)},
            {"Holdfast-Queue", header_text(delivery.queue)},
            {"Holdfast-Job-Id", header_text(delivery.job_id)},
            {"Holdfast-Job-Name", header_text(delivery.name)},
            {"Holdfast-Attempt", std::to_string(delivery.attempt)}};
}

}  // namespace

std::string idempotency_key(const Delivery& delivery) {
    // The lengths keep "a" + "bc" apart from "ab" + "c".
    std::string identity = std::to_string(delivery.created.time_since_epoch().count());
    for (const std::string_view part : {delivery.store_id, delivery.queue, delivery.job_id}) {
        identity += fmt::format(":{}:{}", part.size(), part);
    }
    return '"' + hex(sha256(identity).substr(0, 16)) + '"';
}

Result<Webhook> Webhook::create(std::string url, Headers headers, ClientOptions options) {
    HOLDFAST_TRY(parse_http_url(url));
    HOLDFAST_TRY(validate_headers(headers));
    for (const Header& own : headers_of({})) {
        if (find_header(headers, own.name)) {
            return fail(Error::invalid_input(fmt::format("the header {} is set for each job", own.name)));
        }
    }
    if (!find_header(headers, "Content-Type")) {
        headers.push_back({"Content-Type", "application/json"});
    }
    return Webhook(std::move(url), std::move(headers), HOLDFAST_TRY(Client::create(std::move(options))));
}

Result<std::string> Webhook::deliver(const Delivery& delivery) const {
    if (delivery.store_id.empty()) {
        return fail(Error::invalid_input("a delivery needs its store's id, to make its key unique"));
    }
    Request request{.method = "POST",
                    .url = url_,
                    .headers = headers_of(delivery),
                    .body = delivery.payload,
                    .deadline = delivery.deadline,
                    .stop = delivery.stop};
    request.headers.insert(request.headers.end(), headers_.begin(), headers_.end());
    auto reply = client_.send(request);
    const bool still_running = reply && reply->status == 409;
    reply = std::move(reply).and_then(expect_success);
    if (reply) {
        return std::move(reply->body);
    }
    if (still_running || reply.error().kind == ErrorKind::unknown_outcome) {
        reply.error().kind = ErrorKind::transient;
    }
    return fail(std::move(reply).error());
}

}  // namespace holdfast::http
