// The provider's client. The catalog gives its timeout, breaker and bulkhead, and forbids it to retry.

#include <holdfast/http/client.hpp>
#include <holdfast/http/problem.hpp>

#include "service.hpp"

namespace orders {
namespace {

using postgres::Effect;
using postgres::Verdict;

struct ProviderClient {
    std::string url;
    policy::Pipeline calls;
    policy::Pipeline checks;
    http::Client client = http::Client::create().value();

    [[nodiscard]] Result<std::string> ask(const policy::Pipeline& guard, const policy::Call& call,
                                          const Effect& effect, http::Request request) const {
        request.url.insert(0, url);
        request.headers = {{"Idempotency-Key", effect.external_key()}, {"Content-Type", "application/json"}};
        return guard.run(call, [&](const policy::Attempt& attempt) {
            return client.send(http::within(attempt, request))
                .and_then(http::expect_success)
                .map(&http::Response::body);
        });
    }

    [[nodiscard]] Result<std::string> send(const Effect& effect, const policy::Call& call) const {
        return ask(calls, call, effect,
                   {.method = "POST", .url = "/fulfilments", .body = effect.intent.request});
    }

    [[nodiscard]] Result<Verdict> check(const Effect& effect, const policy::Call& call) const {
        Result<std::string> entry = ask(checks, call, effect, {.url = "/fulfilments"});
        if (!entry && entry.error().code == holdfast::ErrorCode::not_found) {
            // Our call may still be on its way. The provider voids the key, or says that the call was first.
            entry = ask(checks, call, effect, {.method = "POST", .url = "/voids"});
        }
        const std::string event = Json::parse(entry.value()).at("event");
        if (event == "shipped") {
            return Verdict{Verdict::Kind::done, *entry};
        }
        if (event == "rejected") {
            return Verdict{Verdict::Kind::rejected, *entry};
        }
        return Verdict{event == "voided" ? Verdict::Kind::voided : Verdict::Kind::in_progress};
    }
};

}  // namespace

postgres::EffectOptions fulfilment(const Settings& settings, const policy::Catalog& catalog) {
    const auto provider = std::make_shared<ProviderClient>(
        ProviderClient{.url = settings["--provider"],
                       .calls = catalog.pipeline("fulfilment").value(),
                       .checks = catalog.pipeline("fulfilment-status").value()});
    const holdfast::Duration soon = settings.duration("--check-after");
    return {.dependency = "fulfilment",
            .send = std::bind_front(&ProviderClient::send, provider),
            .check = std::bind_front(&ProviderClient::check, provider),
            .deduplicates = false,
            .timeout = provider->calls.options().timeout * 3 / 2,
            .check_backoff = {.kind = holdfast::Backoff::Kind::exponential,
                              .delay = soon,
                              .jitter = 0.25,
                              .cap = 4 * soon},
            .reconcile_every = soon,
            .max_checks = 6};
}

}  // namespace orders
