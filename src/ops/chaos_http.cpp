// Faults for HTTP, and the forwarding that the proxy applies them to.

#include <algorithm>
#include <array>

#include <holdfast/http/problem.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "ops/chaos_parts.hpp"

namespace holdfast::ops {
namespace {

using Kind = Fault::Kind;

/// Stands between a handler and the real exchange.
class FaultyExchange final : public http::Exchange {
public:
    FaultyExchange(FaultRules& rules, http::Exchange& real, const FaultPlan& plan)
        : rules_(rules),
          real_(real),
          plan_(plan),
          inbound_(plan, Kind::cut_request, Kind::flip_request, real.request().body_size) {}

    [[nodiscard]] const http::Incoming& request() const override { return real_.request(); }

    Result<std::size_t> read(std::span<char> buffer) override {
        const std::size_t count =
            inbound_.apply(buffer.first(inbound_.has_cut() ? 0 : HOLDFAST_TRY(real_.read(buffer))));
        rules_.request_bytes += count;
        if (count == 0 && inbound_.has_cut()) {
            return cut();
        }
        return count;
    }

    Result<> begin(int status, const http::Headers& headers, std::optional<std::uint64_t> size) override {
        outbound_ = Damage(plan_, Kind::cut_reply, Kind::flip_reply, request().method == "HEAD" ? 0 : size);
        // A reply that has no body can only be cut before its head.
        return outbound_.has_cut() || plan_.is(Kind::drop_reply) ? Result<>(cut())
                                                                 : real_.begin(status, headers, size);
    }

    Result<> write(std::string_view bytes) override {
        std::string damaged;
        if (outbound_.is_pending()) {
            damaged = bytes;
            damaged.resize(outbound_.apply(damaged));
            bytes = damaged;
        }
        rules_.reply_bytes += bytes.size();
        HOLDFAST_TRY(real_.write(bytes));
        return outbound_.has_cut() ? Result<>(cut()) : Result<>();
    }

    bool pause(Duration time) override { return real_.pause(time); }
    void abort() override { real_.abort(); }

    /// Whether the request has no body, and so is cut before anything is passed on.
    [[nodiscard]] bool is_cut_at_once() const { return inbound_.has_cut(); }

private:
    tl::unexpected<Error> cut() {
        abort();
        return fail(Error::cancelled("a fault cut the connection"));
    }

    FaultRules& rules_;
    http::Exchange& real_;
    const FaultPlan& plan_;
    Damage inbound_;
    Damage outbound_;
};

void discard_body(http::Exchange& exchange) {
    std::array<char, 16 << 10> unwanted{};
    while (exchange.read(unwanted).value_or(0) > 0) {
    }
}

http::Response injected_reply(const Fault& fault, const http::Incoming& request) {
    http::Response response = http::problem_response({.status = fault.status,
                                                      .code = "INJECTED",
                                                      .retry_after = fault.retry_after,
                                                      .correlation_id = request.correlation_id});
    if (fault.body) {
        response.body = *fault.body;
        std::erase_if(response.headers, [](const http::Header& header) { return header.is("Content-Type"); });
    }
    return response;
}

/// `headers` without those that describe only one connection.
http::Headers end_to_end(http::Headers headers) {
    std::erase_if(headers, [](const http::Header& header) {
        return std::ranges::any_of(
            std::array{"Connection", "Keep-Alive", "Proxy-Connection", "TE", "Upgrade"},
            [&](const char* name) { return header.is(name); });
    });
    return headers;
}

}  // namespace

void serve_with_faults(FaultRules& rules, http::Exchange& exchange, const http::StreamHandler& inner) {
    const http::Incoming& request = exchange.request();
    const FaultPlan plan = rules.plan(request.method, request.target, request.body_size != 0U);
    FaultyExchange faulty(rules, exchange, plan);
    if ((plan.latency > Duration{} && !exchange.pause(plan.latency)) || faulty.is_cut_at_once()) {
        exchange.abort();
    } else if (plan.is(Kind::status)) {
        discard_body(exchange);
        exchange.reply(injected_reply(*plan.fault, request));
    } else if (plan.is(Kind::black_hole)) {
        discard_body(exchange);
        while (!plan.cleared.stop_requested() && exchange.pause(Duration{20})) {
        }
        exchange.abort();
    } else {
        inner(faulty);
    }
}

void forward_exchange(const http::Client& client, const std::string& origin, http::Exchange& exchange) {
    const http::Incoming& incoming = exchange.request();
    bool answered = false;
    http::Request request{.method = incoming.method,
                          .url = origin + incoming.target,
                          .headers = end_to_end(incoming.headers),
                          .on_head =
                              [&](const http::Response& head) {
                                  answered = true;
                                  const auto size =
                                      http::find_header(head.headers, "Content-Length").value_or("");
                                  return exchange.begin(head.status, end_to_end(head.headers),
                                                        parse_number<std::uint64_t>(size));
                              },
                          .sink = [&](std::string_view bytes) { return exchange.write(bytes); },
                          .sink_takes_errors = true,
                          .stop = incoming.stop,
                          .trace = {}};
    if (incoming.body_size != 0U || http::find_header(incoming.headers, "Content-Length")) {
        request.source = [&](std::span<char> buffer) { return exchange.read(buffer); };
        request.source_size = incoming.body_size;
    }
    const auto reply = client.send(request);
    if (reply) {
        return;
    }
    // Whatever may have reached the upstream must look as uncertain to the client as it is.
    if (answered || reply.error().kind == ErrorKind::unknown_outcome ||
        reply.error().kind == ErrorKind::cancelled) {
        exchange.abort();
    } else {
        exchange.reply(http::problem_response({.status = 502,
                                               .code = "UPSTREAM_UNREACHABLE",
                                               .detail = reply.error().message,
                                               .correlation_id = incoming.correlation_id}));
    }
}

}  // namespace holdfast::ops
