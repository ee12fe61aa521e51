#include "http/transfer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/thrown.hpp"
#include "core/try.hpp"

namespace holdfast::http {

constexpr std::string_view closed_before_reply = "the connection closed before the reply";

template <class Step>
bool Transfer::guarded(Step step) noexcept {
    try {
        if (auto done = step(); !done) {
            error_ = std::move(done).error();
        }
    } catch (...) {
        error_ = error_of_throw();
    }
    // Read afterwards, so that time in a slow source or sink is not held against the server.
    last_progress_ = std::chrono::steady_clock::now();
    return !error_;
}

void Transfer::set_callbacks() {
    for (const CURLoption data :
         {CURLOPT_PREREQDATA, CURLOPT_READDATA, CURLOPT_HEADERDATA, CURLOPT_WRITEDATA}) {
        set(data, this);
    }
    set<curl_prereq_callback>(CURLOPT_PREREQFUNCTION, [](void* data, char*, char*, int, int) {
        auto& self = *static_cast<Transfer*>(data);
        return self.guarded([&] { return self.on_connected(); }) ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
    });
    set<curl_read_callback>(CURLOPT_READFUNCTION, [](char* bytes, std::size_t, std::size_t size, void* data) {
        auto& self = *static_cast<Transfer*>(data);
        std::size_t filled = CURL_READFUNC_ABORT;
        self.guarded(
            [&] { return self.on_read({bytes, size}).map([&](std::size_t count) { filled = count; }); });
        return filled;
    });
    set<curl_write_callback>(
        CURLOPT_HEADERFUNCTION, [](char* bytes, std::size_t, std::size_t size, void* data) {
            auto& self = *static_cast<Transfer*>(data);
            return self.guarded([&] { return self.on_header({bytes, size}); }) ? size : CURL_WRITEFUNC_ERROR;
        });
    set<curl_write_callback>(
        CURLOPT_WRITEFUNCTION, [](char* bytes, std::size_t, std::size_t size, void* data) {
            auto& self = *static_cast<Transfer*>(data);
            return self.guarded([&] { return self.on_body({bytes, size}); }) ? size : CURL_WRITEFUNC_ERROR;
        });
}

Result<> Transfer::on_connected() {
    // When a reused connection closes without a reply, libcurl sends the request again on a new one. The
    // server may have acted on the first, so that choice must be the caller's.
    if (std::exchange(sent_, true)) {
        return fail(broken(closed_before_reply));
    }
    return {};
}

Result<std::size_t> Transfer::on_read(std::span<char> buffer) {
    if (request_.source_size) {
        buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), *request_.source_size - body_sent_));
    }
    if (buffer.empty()) {
        return 0;
    }
    const std::size_t count = request_.source ? HOLDFAST_TRY(request_.source(buffer))
                                              : request_.body.copy(buffer.data(), buffer.size(), body_sent_);
    body_sent_ += count;
    if (count == 0 && request_.source_size) {
        return fail(Error::invalid_input(
            fmt::format("the request's body ended after {} of {} bytes", body_sent_, *request_.source_size)));
    }
    return count;
}

Result<> Transfer::on_header(std::string_view line) {
    constexpr std::size_t max_head_bytes = std::size_t{256} << 10;
    head_bytes_ += line.size();
    if (head_bytes_ > max_head_bytes) {
        return fail(broken(fmt::format("the reply's headers are over {}", format_size(max_head_bytes))));
    }
    if (head_complete_) {
        return {};
    }
    if (line.starts_with("HTTP/")) {
        response_.headers.clear();
    } else if (trim(line).empty()) {
        long status = 0;
        curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
        response_.status = static_cast<int>(status);
        head_complete_ = status >= 200;
        if (status == 412) {
            // MinIO closes the connection after this reply without saying so.
            set(CURLOPT_FORBID_REUSE, 1L);
        }
    } else if ((line.front() == ' ' || line.front() == '\t') && !response_.headers.empty()) {
        response_.headers.back().value.append(" ").append(trim(line));
    } else if (const auto colon = line.find(':'); colon != std::string_view::npos) {
        response_.headers.push_back(
            {std::string(line.substr(0, colon)), std::string(trim(line.substr(colon + 1)))});
    }
    return head_complete_ && request_.on_head ? request_.on_head(response_) : Result<>();
}

Result<> Transfer::on_body(std::string_view bytes) {
    if (request_.sink && (response_.ok() || request_.sink_takes_errors)) {
        return request_.sink(bytes);
    }
    if (response_.body.size() + bytes.size() > options_.max_body_bytes) {
        return fail(Error::permanent(fmt::format("the reply (HTTP {}) is over the limit of {}",
                                                 response_.status, format_size(options_.max_body_bytes)))
                        .within(authority_));
    }
    response_.body += bytes;
    return {};
}

Error Transfer::broken(std::string_view what, ErrorCode code) const {
    return {
        sent_ ? ErrorKind::unknown_outcome : ErrorKind::transient,
        fmt::format("{}: {} ({})", authority_, what, sent_ ? "the outcome is unknown" : "nothing was sent"),
        code};
}

SteadyTime Transfer::expires_at() const {
    return std::min(ends_at_, last_progress_ + (sent_ ? options_.stall_timeout : options_.connect_timeout));
}

std::optional<Error> Transfer::interruption(SteadyTime now) const {
    // A pipeline stops an attempt at its deadline, and a timeout is the more exact of the two reasons.
    if (now >= ends_at_ || request_.deadline.expired()) {
        return broken(fmt::format("not done within {}", format_duration(budget_)), ErrorCode::timed_out);
    }
    if (now >= expires_at()) {
        return broken(sent_
                          ? fmt::format("no byte moved for {}", format_duration(options_.stall_timeout))
                          : fmt::format("no connection within {}", format_duration(options_.connect_timeout)),
                      ErrorCode::timed_out);
    }
    if (request_.stop.stop_requested()) {
        return Error::cancelled(broken("the request was stopped").message);
    }
    return std::nullopt;
}

Result<Response> Transfer::result(CURLcode code) {
    if (error_) {
        return fail(*std::move(error_));
    }
    const std::string reason = printable(reason_.front() != '\0' ? reason_.data() : curl_easy_strerror(code));
    switch (code) {
        case CURLE_OK:
            // libcurl takes a close in the middle of the headers for the end of a reply.
            return head_complete_ ? Result<Response>(std::move(response_))
                                  : fail(broken("the connection closed within the reply's headers"));
        case CURLE_SEND_FAIL_REWIND:
            // The resend that `on_connected` would refuse, stopped earlier by a body that cannot be read
            // again.
            return fail(broken(closed_before_reply));
        case CURLE_PEER_FAILED_VERIFICATION:
        case CURLE_SSL_CACERT_BADFILE:
        case CURLE_URL_MALFORMAT:
            return fail(Error::permanent(reason).within(authority_));
        default:
            return fail(
                broken(reason, code == CURLE_OPERATION_TIMEDOUT ? ErrorCode::timed_out : ErrorCode::other));
    }
}

}  // namespace holdfast::http
