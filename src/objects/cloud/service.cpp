#include "objects/cloud/service.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "objects/bytes.hpp"
#include "objects/cloud/text.hpp"

namespace holdfast::objects {
namespace {

constexpr std::size_t short_bytes = std::size_t{32} << 10;
constexpr std::size_t long_bytes = std::size_t{256} << 10;
/// Few of these fit in a copy's memory at once, so their buffers add little to it.
constexpr std::size_t long_body_bytes = std::size_t{2} << 20;

/// What it means that a request got no reply.
Error unanswered(const Call& call, Error error) {
    switch (error.kind) {
        case ErrorKind::transient:
        case ErrorKind::refused: {
            Error outage = to_error(Fault::outage, std::move(error.message));
            outage.retry_after = error.retry_after;
            return outage;
        }
        case ErrorKind::unknown_outcome:
            error.kind = call.creates ? ErrorKind::unknown_outcome : ErrorKind::transient;
            return error;
        default:
            return error;
    }
}

Fault fault_of_status(const Call& call, int status) {
    switch (status) {
        case 401:
        case 502:
        case 504:
            return Fault::outage;
        case 404:
            if (!call.key) {
                return Fault::permanent;
            }
            return call.method == "GET" || call.method == "HEAD" ? Fault::vanished : Fault::permanent;
        case 408:
            return Fault::transient;
        case 412:
        case 416:
            return call.method == "GET" ? Fault::changed : Fault::lost_race;
        case 429:
        case 503:
            return Fault::throttled;
        case 501:
            return Fault::permanent;
        case 507:
            return Fault::disk_full;
        default:
            return status < 300 || status >= 500 ? Fault::transient : Fault::permanent;
    }
}

}  // namespace

Reply reply_of(http::Response response) {
    Reply reply{std::move(response)};
    const std::string& body = reply.response.body;
    if (body.find("<Error") != std::string::npos) {
        if (const auto document = Document::parse(body, "Error")) {
            reply.code = document->root().child("Code").text().as_string("Error");
            reply.message = document->root().child_value("Message");
            reply.message.erase(std::min(reply.message.find('\n'), reply.message.size()));
        }
    }
    // The reply to a HEAD has no body to say it in.
    for (const char* name : {"x-ms-error-code", "x-minio-error-code"}) {
        if (reply.code.empty() && !reply.response.ok()) {
            reply.code = reply.header(name);
        }
    }
    return reply;
}

Result<Document> Document::parse(std::string_view body, const char* root) {
    // S3 sends spaces while it works, even before the declaration. A key may be nothing but a space.
    body = trim(without_byte_order_mark(body));
    constexpr unsigned options = pugi::parse_escapes | pugi::parse_cdata | pugi::parse_ws_pcdata_single;
    Document parsed;
    if (!parsed.document_.load_buffer(body.data(), body.size(), options, pugi::encoding_utf8) ||
        std::string_view(parsed.root().name()) != root) {
        return fail(to_error(Fault::transient, fmt::format("the server's reply is not a whole {}", root)));
    }
    return parsed;
}

std::optional<Fault> fault_in(std::span<const std::pair<std::string_view, Fault>> table,
                              std::string_view code) {
    const auto found = std::ranges::find(table, code, [](const auto& row) { return row.first; });
    return found == table.end() ? std::nullopt : std::optional(found->second);
}

Result<Clients> Clients::create(const std::string& ca_file) {
    const auto with_buffers = [&](std::size_t bytes) {
        // A chunk may be large and the rate limited, so only a stall ends a request.
        return http::Client::create({.total_timeout = std::chrono::hours{24},
                                     .max_body_bytes = std::size_t{32} << 20,
                                     .ca_file = ca_file,
                                     .buffer_bytes = bytes,
                                     .max_idle = 256});
    };
    http::Client for_short = HOLDFAST_TRY(with_buffers(short_bytes));
    return Clients{std::move(for_short), HOLDFAST_TRY(with_buffers(long_bytes))};
}

std::string Service::url_of(const Call& call) const {
    std::string url = bucket_url();
    if (call.key) {
        url += encode_path(root_.prefix + *call.key);
    } else if (url.find('/', url.find("://") + 3) == std::string::npos) {
        url += '/';
    }
    return call.query.empty() ? url : url.append("?").append(call.query);
}

std::optional<Duration> Service::clock_offset_of(const Reply& reply) const {
    const auto date = parse_time(reply.header("Date"));
    return date ? std::optional(std::chrono::floor<Duration>(*date) - clock_.wall()) : std::nullopt;
}

bool Service::correct_clock(const Reply& reply, Duration used) {
    const auto offset = reply.response.status == 403 ? clock_offset_of(reply) : std::nullopt;
    if (!offset || std::chrono::abs(*offset - used) < std::chrono::minutes{4}) {
        return false;
    }
    clock_offset_ = *offset;
    return true;
}

Result<Reply> Service::send_once(const Call& call, http::Request& request, const Control& control) const {
    // The errors of our own steps are classified already, unlike the connection's.
    bool own_error = false;
    const auto own = [&](auto result) {
        own_error = !result;
        return result;
    };
    std::uint64_t sent = 0;
    std::string_view piece;
    const auto fill = [&](std::span<char> buffer) -> Result<std::size_t> {
        if (piece.empty()) {
            piece = HOLDFAST_TRY(piece_at(*call.payload, sent));
        }
        const std::size_t count = piece.copy(buffer.data(), buffer.size());
        piece.remove_prefix(count);
        sent += count;
        HOLDFAST_TRY(report_bytes(control, count));
        return count;
    };
    if (call.payload != nullptr && !request.source) {
        HOLDFAST_TRY(report_bytes(control, request.body.size()));
    } else if (call.payload != nullptr) {
        request.source = [&](std::span<char> buffer) { return own(fill(buffer)); };
    }
    if (call.sink) {
        request.on_head = [&](const http::Response& head) {
            return head.ok() ? own(call.on_head(head)) : Result<>();
        };
        request.sink = [&](std::string_view bytes) { return own(call.sink(bytes)); };
    }
    const std::uint64_t size = request.source_size.value_or(call.sink_bytes);
    auto response = (size < long_body_bytes ? clients_.for_short : clients_.for_long).send(request);
    if (!response) {
        return fail(own_error ? std::move(response).error() : unanswered(call, std::move(response).error()));
    }
    return reply_of(*std::move(response));
}

Result<Reply> Service::exchange(const Call& call, const Control& control) {
    // Enough for the region, the clock and the credential all to be wrong.
    constexpr int most_sends = 4;
    for (int sends = 1;; ++sends) {
        http::Request request{
            .method = call.method, .headers = call.headers, .body = call.body, .stop = control.stop};
        if (call.payload != nullptr && call.payload->bytes.size() == call.payload->size &&
            call.payload->size <= short_bytes) {
            request.body = call.payload->bytes;
        } else if (call.payload != nullptr) {
            // The signers take the length from a request that has a source.
            request.source = [](std::span<char>) { return Result<std::size_t>(0); };
            request.source_size = call.payload->size;
        }
        const Duration offset = clock_offset();
        const auto region = address(call, request);
        if (!region) {
            return fail(unanswered(call, region.error()));
        }
        Reply reply = HOLDFAST_TRY(send_once(call, request, control));
        if (reply.response.ok() || sends == most_sends ||
            !(correct_clock(reply, offset) || adapt(request, *region, reply))) {
            return reply;
        }
    }
}

Result<Reply> Service::accepted(const Call& call, Reply reply) const {
    if (reply.ok()) {
        return reply;
    }
    const int status = reply.response.status;
    Fault fault = fault_of_code(reply).value_or(fault_of_status(call, status));
    if (fault == Fault::vanished && call.creates) {
        fault = Fault::lost_race;
    }
    std::string text = fmt::format("{} answered {}", root_.bucket, status);
    for (const std::string& part : {reply.code, reply.message}) {
        text += part.empty() ? "" : ": " + printable(part, 300);
    }
    Error error = to_error(fault, std::move(text));
    error.retry_after = http::retry_after(reply.response.headers, clock_.wall()).value_or(Duration{});
    return fail(std::move(error));
}

Result<Reply> Service::send(const Call& call, const Control& control) {
    return accepted(call, HOLDFAST_TRY(exchange(call, control)));
}

}  // namespace holdfast::objects
