#include <holdfast/ops/chaos.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "http/listener.hpp"
#include "http/url.hpp"
#include "ops/chaos_parts.hpp"

namespace holdfast::ops {
namespace {

http::StreamHandler admin_handler(const std::shared_ptr<FaultRules>& rules) {
    return http::buffered(
        [rules](const http::Incoming& request) { return serve_chaos_admin(*rules, request); });
}

Result<http::Url> parse_upstream(const std::string& text) {
    auto url = http::parse_url(text);
    if (!url || url->path != "/" || text.find_first_of("?#@") != std::string::npos ||
        (url->scheme == "tcp" ? url->port.empty() : url->scheme != "http" && url->scheme != "https")) {
        return fail(
            Error::invalid_input("the upstream must be http://HOST[:PORT], https://HOST[:PORT] or "
                                 "tcp://HOST:PORT, and nothing more"));
    }
    return url;
}

Result<http::Server> start_http_proxy(const ChaosProxyOptions& options, const http::Url& upstream,
                                      const Chaos& chaos) {
    // Timeouts are for the client under test to enforce, so the proxy's own are only a last resort.
    constexpr Duration patience = std::chrono::hours{1};
    const auto client = std::make_shared<http::Client>(HOLDFAST_TRY(http::Client::create(
        {.stall_timeout = patience, .total_timeout = patience, .proxy = "", .ca_file = options.ca_file})));
    return http::Server::start(
        {.listen = options.listen, .max_connections = options.max_connections, .exchange_timeout = patience},
        chaos.around([client, origin = upstream.scheme + "://" + upstream.authority()](
                         http::Exchange& exchange) { forward_exchange(*client, origin, exchange); }));
}

}  // namespace

Chaos::Chaos(std::uint64_t seed) : rules_(std::make_shared<FaultRules>(seed, false)) {}

Result<> Chaos::add(Fault fault) const {
    return rules_->add(std::move(fault));
}

void Chaos::clear() const {
    rules_->clear();
}

void Chaos::disconnect() const {
    rules_->disconnect();
}

ChaosStats Chaos::stats() const {
    return rules_->stats();
}

http::StreamHandler Chaos::around(http::StreamHandler inner) const {
    return
        [rules = rules_, admin = admin_handler(rules_), inner = std::move(inner)](http::Exchange& exchange) {
            if (exchange.request().path().starts_with(chaos_admin_path)) {
                admin(exchange);
            } else {
                serve_with_faults(*rules, exchange, inner);
            }
        };
}

Result<ChaosProxy> ChaosProxy::start(const ChaosProxyOptions& options) {
    HOLDFAST_TRY(validate_range("the number of connections", options.max_connections, 1, 100'000));
    const http::Url upstream = HOLDFAST_TRY(parse_upstream(options.upstream));
    const auto rules = std::make_shared<FaultRules>(options.seed, upstream.scheme == "tcp");
    ChaosProxy proxy{Chaos(rules)};
    if (rules->is_tcp()) {
        const auto relay = [rules, to = HOLDFAST_TRY(http::Address::parse(upstream.authority()))](
                               const http::Socket& client, const std::stop_token&) {
            relay_connection(*rules, client, to);
        };
        auto listener = HOLDFAST_TRY(http::Listener::start(options.listen, {relay, options.max_connections}));
        proxy.port_ = listener->address().port;
        proxy.url_ = "tcp://" + listener->address().text();
        proxy.server_ = std::move(listener);
    } else {
        auto server =
            std::make_shared<http::Server>(HOLDFAST_TRY(start_http_proxy(options, upstream, proxy.chaos_)));
        proxy.port_ = server->port();
        proxy.url_ = server->url();
        proxy.admin_url_ = server->url().append(chaos_admin_path);
        proxy.server_ = std::move(server);
    }
    if (!options.admin.empty()) {
        proxy.admin_server_ =
            HOLDFAST_TRY(http::Server::start({.listen = options.admin}, admin_handler(rules)));
        proxy.admin_url_ = proxy.admin_server_->url().append(chaos_admin_path);
    }
    return proxy;
}

}  // namespace holdfast::ops
