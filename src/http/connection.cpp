#include "http/connection.hpp"

#include <array>

#include <fmt/chrono.h>

#include <holdfast/core/log.hpp>
#include <holdfast/core/trace.hpp>
#include <holdfast/http/problem.hpp>

#include "core/random.hpp"
#include "core/range.hpp"
#include "core/text.hpp"
#include "core/thrown.hpp"
#include "core/try.hpp"
#include "http/request_reader.hpp"
#include "http/syntax.hpp"
#include "http/url.hpp"

namespace holdfast::http {
namespace {

std::string head_text(int status, const Headers& headers, std::string_view framing, bool keep_alive) {
    std::string text = fmt::format("HTTP/1.1 {} {}\r\n", status, status_phrase(status));
    for (const Header& header : headers) {
        if (!is_framing(header)) {
            text += fmt::format("{}: {}\r\n", header.name, header.value);
        }
    }
    if (!find_header(headers, "Date")) {
        text += fmt::format("Date: {:%a, %d %b %Y %H:%M:%S} GMT\r\n", fmt::gmtime(std::time(nullptr)));
    }
    return fmt::format("{}{}{}\r\n", text, framing, keep_alive ? "" : "Connection: close\r\n");
}

class SocketExchange final : public Exchange {
public:
    SocketExchange(const Socket& socket, RequestReader& reader, RequestReader::Head head, SteadyTime until)
        : socket_(socket), reader_(reader), head_(std::move(head)), until_(until) {}

    [[nodiscard]] const Incoming& request() const override { return head_.request; }

    Result<std::size_t> read(std::span<char> buffer) override {
        if (!std::exchange(reading_, true) && !begun_ && find_header(request().headers, "Expect")) {
            HOLDFAST_TRY(socket_.write("HTTP/1.1 100 Continue\r\n\r\n", until_));
        }
        return reader_.read_body(buffer, until_);
    }

    Result<> begin(int status, const Headers& headers, std::optional<std::uint64_t> size) override {
        HOLDFAST_TRY(validate_range("a reply's status", status, 200, 599));
        HOLDFAST_TRY(validate_headers(headers));
        if (std::exchange(begun_, true) || aborted_) {
            return fail(Error::invalid_input("the reply has already begun"));
        }
        bodiless_ = request().method == "HEAD" || status == 204 || status == 304;
        chunked_ = !size && !bodiless_ && head_.takes_chunks;
        left_ = bodiless_ ? 0 : size;
        // What is left of the request would be taken for the next one.
        head_.keep_alive = head_.keep_alive && reader_.body_is_read();
        std::string framing = chunked_ ? "Transfer-Encoding: chunked\r\n" : "";
        if (size && status != 204) {
            framing = fmt::format("Content-Length: {}\r\n", *size);
        }
        return send(head_text(status, headers, framing, head_.keep_alive), left_ > 0U);
    }

    Result<> write(std::string_view bytes) override {
        if (bodiless_ || bytes.empty()) {
            return {};
        }
        if (!begun_ || aborted_ || (left_ && bytes.size() > *left_)) {
            return fail(Error::invalid_input("these bytes are not part of the reply that was begun"));
        }
        if (left_) {
            *left_ -= bytes.size();
        }
        return chunked_ ? send(fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes)) : send(bytes);
    }

    bool pause(Duration time) override { return socket_.pause(time); }
    void abort() override { aborted_ = true; }

    /// Runs the handler and completes its reply. False if the connection must close.
    bool run(const StreamHandler& handler) {
        const Headers& headers = request().headers;
        const Trace trace =
            Trace::received(find_header(headers, "traceparent").value_or(""),
                            find_header(headers, "tracestate").value_or(""), request().correlation_id);
        const TraceScope scope(trace);
        Error error = Error::permanent("the handler sent no reply");
        try {
            handler(*this);
        } catch (...) {
            error = error_of_throw();
            aborted_ = aborted_ || begun_;
            log(LogLevel::error, "an HTTP handler threw",
                {{"correlation_id", request().correlation_id}, {"reason", error.message}});
        }
        if (!begun_ && !aborted_) {
            reply(problem_response(error, request().correlation_id));
        }
        return !aborted_ && left_.value_or(0) == 0 && (!chunked_ || send("0\r\n\r\n")) && head_.keep_alive;
    }

private:
    Result<> send(std::string_view bytes, bool more = false) {
        Result<> sent = socket_.write(bytes, until_, more);
        aborted_ = aborted_ || !sent;
        return sent;
    }

    const Socket& socket_;
    RequestReader& reader_;
    RequestReader::Head head_;
    SteadyTime until_;
    bool reading_ = false;
    bool begun_ = false;
    bool bodiless_ = false;
    bool chunked_ = false;
    bool aborted_ = false;
    std::optional<std::uint64_t> left_;
};

void add_context(Incoming& request, const ServerOptions& options, const std::stop_token& stop) {
    constexpr std::size_t longest_id = 200;
    const auto left =
        parse_number<std::uint32_t>(find_header(request.headers, time_left_header).value_or(""));
    request.deadline =
        Deadline::after(std::min(left ? Duration{*left} : max_duration, options.handler_timeout));
    const std::string_view id = find_header(request.headers, correlation_header).value_or("");
    request.correlation_id = id.empty() || id.size() > longest_id ? random_id() : percent_decode(id);
    request.stop = stop;
}

Problem problem_of_head(const Error& error) {
    if (error.code == ErrorCode::timed_out) {
        return {408, "REQUEST_TIMEOUT", error.message};
    }
    return error.code == ErrorCode::overloaded ? Problem{431, "HEADERS_TOO_LARGE", error.message}
                                               : Problem{400, "INVALID_INPUT", error.message};
}

/// Closing with unread bytes resets the connection, and the caller might then never see the reply.
void close_gently(const Socket& socket) {
    socket.finish_sending();
    std::array<char, 16 << 10> unwanted{};
    const SteadyTime until = from_now(std::chrono::seconds{2});
    while (socket.read(unwanted, until).value_or(0) > 0) {
    }
}

}  // namespace

std::string last_reply(const Response& response) {
    return head_text(response.status, response.headers,
                     fmt::format("Content-Length: {}\r\n", response.body.size()), false) +
           response.body;
}

void serve_connection(const Socket& socket, const ServerOptions& options, const StreamHandler& handler,
                      const std::stop_token& stop) {
    RequestReader reader(std::bind_front(&Socket::read, &socket), options);
    for (bool open = true; open;) {
        if (!reader.await_request()) {
            return;
        }
        auto head = reader.read_head();
        const SteadyTime until = from_now(options.exchange_timeout);
        if (!head) {
            std::ignore = socket.write(last_reply(problem_response(problem_of_head(head.error()))), until);
            break;
        }
        add_context(head->request, options, stop);
        open = SocketExchange(socket, reader, *std::move(head), until).run(handler);
    }
    close_gently(socket);
}

}  // namespace holdfast::http
