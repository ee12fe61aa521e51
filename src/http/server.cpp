#include <algorithm>

#include <holdfast/core/log.hpp>
#include <holdfast/http/problem.hpp>
#include <holdfast/http/server.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "http/connection.hpp"
#include "http/listener.hpp"
#include "http/url.hpp"

namespace holdfast::http {
namespace {

/// Reads the body into `request`. Returns the refusal, if it cannot.
std::optional<Response> collect_body(Exchange& exchange, Incoming& request, std::size_t most) {
    std::string buffer(std::min<std::uint64_t>(request.body_size.value_or(most) + 1, 64 << 10), '\0');
    while (request.body_size.value_or(request.body.size()) <= most) {
        const auto count = exchange.read(buffer);
        if (!count) {
            const bool late = count.error().code == ErrorCode::timed_out;
            return late ? problem_response(
                              {408, "REQUEST_TIMEOUT", count.error().message, {}, request.correlation_id})
                        : problem_response(count.error(), request.correlation_id);
        }
        if (*count == 0) {
            return std::nullopt;
        }
        request.body.append(buffer, 0, *count);
    }
    return problem_response(
        {413, "BODY_TOO_LARGE", "the body is over " + format_size(most), {}, request.correlation_id});
}

}  // namespace

std::string_view Incoming::path() const {
    return std::string_view(target).substr(0, target.find('?'));
}

std::vector<std::pair<std::string, std::string>> Incoming::parameters() const {
    std::string text = target.substr(std::min(path().size() + 1, target.size()));
    std::ranges::replace(text, '+', ' ');
    auto found = parse_query(text);
    std::erase_if(found, [](const auto& parameter) { return parameter.first.empty(); });
    return found;
}

std::optional<std::string> Incoming::query(std::string_view name) const {
    for (auto& [key, value] : parameters()) {
        if (key == name) {
            return std::move(value);
        }
    }
    return std::nullopt;
}

void Exchange::reply(const Response& response) {
    if (!begin(response.status, response.headers, response.body.size()) || !write(response.body)) {
        abort();
    }
}

StreamHandler buffered(Handler handler, std::size_t max_body_bytes) {
    return [handler = std::move(handler), max_body_bytes](Exchange& exchange) {
        Incoming request = exchange.request();
        if (const auto refusal = collect_body(exchange, request, max_body_bytes)) {
            exchange.reply(*refusal);
            return;
        }
        Result<Response> response =
            request.deadline.expired()
                ? fail({ErrorKind::refused, "the caller has given up", ErrorCode::timed_out})
                : handler(request);
        if (const auto valid = response ? validate_headers(response->headers) : Result<>(); !valid) {
            response = fail(Error::permanent(valid.error().message));
        }
        if (!response) {
            // The reply to a 5xx leaves the cause out, so this is the only record of it.
            const Error error = response.error();
            response = problem_response(error, request.correlation_id);
            log(response->status == 500 ? LogLevel::warning : LogLevel::info, "an HTTP request failed",
                {{"path", request.path()},
                 {"correlation_id", request.correlation_id},
                 {"reason", error.message}});
        }
        exchange.reply(*response);
    };
}

Result<> ServerOptions::validate() const {
    HOLDFAST_TRY(validate_range("the number of connections", max_connections, 1, 100'000));
    HOLDFAST_TRY(validate_range("the headers' size", max_header_bytes, 256, 60 << 10));
    HOLDFAST_TRY(validate_timeout("the idle timeout", idle_timeout));
    HOLDFAST_TRY(validate_timeout("the header timeout", header_timeout));
    HOLDFAST_TRY(validate_timeout("the exchange timeout", exchange_timeout));
    return validate_timeout("the handler timeout", handler_timeout);
}

struct Server::State {
    std::unique_ptr<Listener> listener;
};

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}
Server::Server(Server&& other) noexcept = default;
Server& Server::operator=(Server&& other) noexcept = default;
Server::~Server() = default;

Result<Server> Server::start(const ServerOptions& options, StreamHandler handler) {
    HOLDFAST_TRY(options.validate());
    Listener::Service service{
        .serve = [options, handler = std::move(handler)](
                     const Socket& socket,
                     const std::stop_token& stop) { serve_connection(socket, options, handler, stop); },
        .max_connections = options.max_connections,
        .when_full = [] { return last_reply(problem_response(Error::refused("too many connections"))); }};
    return Server(
        std::make_unique<State>(State{HOLDFAST_TRY(Listener::start(options.listen, std::move(service)))}));
}

std::uint16_t Server::port() const {
    return state_->listener->address().port;
}

std::string Server::url() const {
    return "http://" + state_->listener->address().text();
}

}  // namespace holdfast::http
