#include "dashboard/api.hpp"

#include <algorithm>

#include <holdfast/core/log.hpp>
#include <holdfast/http/problem.hpp>

#include "core/try.hpp"
#include "dashboard/call.hpp"
#include "jobs/names.hpp"

namespace holdfast::dashboard {
namespace {

struct Route {
    /// Every POST, and nothing else, changes the store.
    std::string_view method;
    std::string_view path;
    std::string_view parameters;
    Answer (*answer)(const Call&);
};

constexpr auto routes = std::to_array<Route>({
    {"GET", "/api/session", "", get_session},
    {"GET", "/api/queues", "", get_queues},
    {"GET", "/api/queue", "queue", get_queue},
    {"GET", "/api/charts", "queue range", get_charts},
    {"GET", "/api/jobs", "queue state tenant search reason reverse limit after", get_jobs},
    {"GET", "/api/job", "queue id text logs_from", get_job},
    {"GET", "/api/flow", "queue id root after", get_flow},
    {"GET", "/api/dead-letters", "queue tenant after", get_dead_letters},
    {"GET", "/api/schedules", "after", get_schedules},
    {"GET", "/api/tenants", "tenant after", get_tenants},
    {"GET", "/api/workers", "", get_workers},
    {"GET", "/api/transfers", "", get_transfers},
    {"GET", "/api/controls", "", get_controls},
    {"POST", "/api/queue/pause", "queue", pause_queue},
    {"POST", "/api/queue/resume", "queue", resume_queue},
    {"POST", "/api/queue/limit", "queue concurrency rate window", limit_queue},
    {"POST", "/api/jobs/retry", "queue ids", retry_jobs},
    {"POST", "/api/jobs/cancel", "queue ids", cancel_jobs},
    {"POST", "/api/jobs/remove", "queue ids", remove_jobs},
    {"POST", "/api/dead-letters/retry", "queue tenant reason after", retry_dead_letters},
    {"POST", "/api/schedules/remove", "queue id", remove_schedule},
    {"POST", "/api/tenants/pause", "tenant", pause_tenant},
    {"POST", "/api/tenants/resume", "tenant", resume_tenant},
    {"POST", "/api/tenants/pin", "tenant limit", pin_tenant},
    {"POST", "/api/controls/breaker", "dependency tenant state", force_breaker},
    {"POST", "/api/controls/rate", "dependency max window", limit_rate},
    {"POST", "/api/controls/concurrency", "queue process max", limit_concurrency},
    {"POST", "/api/controls/reconcile", "dependency", start_reconciliation},
});

/// Whoever has the token operates the store, and so is told what is wrong with it.
http::Response error_reply(const Error& error, const http::Incoming& request) {
    http::Response usual = http::problem_response(error, request.correlation_id);
    if (usual.status < 500) {
        return usual;
    }
    const bool unknown = error.kind == ErrorKind::unknown_outcome;
    return http::problem_response({usual.status,
                                   unknown ? "OUTCOME_UNKNOWN" : "STORE_FAILED",
                                   error.message,
                                   {},
                                   request.correlation_id});
}

/// A change that failed is logged too, as a part of it may have been made.
void log_change(const Route& route, const Call& call, const Answer& answer, const http::Incoming& request) {
    log(LogLevel::warning, answer ? "the dashboard made a change" : "a change from the dashboard failed",
        {{"call", route.path},
         {"given", call.given.summary()},
         {"outcome", answer ? answer->str() : answer.error().message},
         {"correlation_id", request.correlation_id}});
}

}  // namespace

Result<Queue> Call::queue() const {
    const std::string name = HOLDFAST_TRY(given.text("queue"));
    HOLDFAST_TRY(detail::validate_queue_name(name));
    return client.queue(name);
}

JsonLine Call::record(const std::string& change) const {
    // The change stands, so failing the call would mislead.
    if (const Result<> recorded = controls().record(change); !recorded) {
        log(LogLevel::error, "a change is missing from the store's log",
            {{"change", change}, {"reason", recorded.error().message}});
    }
    return {};
}

http::Response answer_api(const Client& client, const Sampler& sampler, bool read_only,
                          const http::Incoming& request) {
    const auto* route = std::ranges::find(routes, request.path(), &Route::path);
    if (route == routes.end()) {
        return error_reply(Error::not_found("the API has no such call"), request);
    }
    if (request.method != route->method) {
        http::Response refusal = http::problem_response({405, "METHOD_NOT_ALLOWED"});
        refusal.headers.push_back({"Allow", std::string(route->method)});
        return refusal;
    }
    const bool changes = route->method == "POST";
    if (changes && read_only) {
        return http::problem_response({403, "READ_ONLY", "this dashboard is read-only"});
    }
    auto given = Parameters::read(request, route->parameters);
    if (!given) {
        return error_reply(given.error(), request);
    }
    const Call call{.client = client, .sampler = sampler, .read_only = read_only, .given = *std::move(given)};
    const Answer answer = route->answer(call);
    if (changes) {
        log_change(*route, call, answer, request);
    }
    return answer ? http::Response{.headers = {{"Content-Type", "application/json"}}, .body = answer->str()}
                  : error_reply(answer.error(), request);
}

}  // namespace holdfast::dashboard
