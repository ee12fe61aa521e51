// How a request becomes libcurl's options.

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/try.hpp"
#include "http/syntax.hpp"
#include "http/transfer.hpp"
#include "http/trust.hpp"
#include "http/url.hpp"

namespace holdfast::http {

Result<> Transfer::prepare() {
    const Url url = HOLDFAST_TRY(parse_http_url(request_.url));
    authority_ = url.authority();
    HOLDFAST_TRY(validate_headers(request_.headers));
    HOLDFAST_TRY(request_.trace.validate());
    if (!is_token(request_.method)) {
        return fail(
            Error::invalid_input(fmt::format("'{}' is not an HTTP method", printable(request_.method))));
    }
    if (request_.source && !request_.body.empty()) {
        return fail(Error::invalid_input("a request has either a body or a source, not both"));
    }
    set_connection();
    if (url.scheme == "https") {
        accepted_ = set_trust(handle(), options_.ca_file) && accepted_;
    }
    set_message();
    set_headers();
    set_callbacks();
    return accepted_ ? Result<>() : fail(Error::permanent("libcurl does not accept the request's settings"));
}

void Transfer::set_connection() {
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_NOSIGNAL, 1L);
    // Otherwise giving a request up would wait for its name lookup to end.
    set(CURLOPT_QUICK_EXIT, 1L);
    set(CURLOPT_CONNECTTIMEOUT_MS, long{options_.connect_timeout.count()});
    // Under a long stall timeout, only this notices a host that has vanished.
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    // Below most servers' idle timeout, as a connection closed just as it is reused is an unknown outcome.
    set(CURLOPT_MAXAGE_CONN, 4L);
    set(CURLOPT_BUFFERSIZE, static_cast<long>(options_.buffer_bytes));
    set(CURLOPT_UPLOAD_BUFFERSIZE, static_cast<long>(options_.buffer_bytes));
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_ERRORBUFFER, reason_.data());
    if (options_.proxy) {
        set(CURLOPT_PROXY, options_.proxy->c_str());
        set(CURLOPT_NOPROXY, "");
    }
}

void Transfer::add_header(const std::string& line) {
    curl_slist* longer = curl_slist_append(headers_.get(), line.c_str());
    accepted_ = accepted_ && longer != nullptr;
    if (!headers_) {
        headers_.reset(longer);
    }
}

void Transfer::set_message() {
    constexpr std::size_t short_body_bytes = std::size_t{32} << 10;
    const std::string& method = request_.method;
    if (method == "HEAD") {
        set(CURLOPT_NOBODY, 1L);
    } else if (!request_.body.empty() && request_.body.size() <= short_body_bytes) {
        // libcurl sends such a body in one write with the headers, and would give it a form's type.
        set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size is set above
        set(CURLOPT_POSTFIELDS, request_.body.data());
    } else if (request_.source || !request_.body.empty() || method == "POST" || method == "PUT" ||
               method == "PATCH") {
        const auto size = request_.source ? request_.source_size : request_.body.size();
        set(CURLOPT_UPLOAD, 1L);
        set(CURLOPT_INFILESIZE_LARGE, size ? static_cast<curl_off_t>(*size) : curl_off_t{-1});
    }
    set(CURLOPT_CUSTOMREQUEST, method.c_str());
}

void Transfer::set_headers() {
    // To libcurl, "Name;" is a header with no value, and "Name:" removes one that it would add.
    for (const Header& header : request_.headers) {
        if (!is_framing(header)) {
            add_header(trim(header.value).empty() ? header.name + ";" : header.name + ": " + header.value);
        }
    }
    for (const char* name : {"Accept", "Content-Type", "Expect"}) {
        if (!find_header(request_.headers, name)) {
            add_header(fmt::format("{}:", name));
        }
    }
    const Trace& trace = request_.trace;
    if (!trace.parent.empty() && !find_header(request_.headers, "traceparent")) {
        add_header("traceparent: " + trace.parent);
        if (!trace.state.empty()) {
            add_header("tracestate: " + trace.state);
        }
    }
    if (!trace.correlation_id.empty() && !find_header(request_.headers, correlation_header)) {
        add_header(fmt::format("{}: {}", correlation_header, header_text(trace.correlation_id)));
    }
    if (request_.deadline.is_set() && !find_header(request_.headers, time_left_header)) {
        add_header(fmt::format("{}: {}", time_left_header, budget_.count()));
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
}

}  // namespace holdfast::http
