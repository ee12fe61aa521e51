#include <future>
#include <thread>

#include <holdfast/core/health.hpp>
#include <holdfast/http/server.hpp>
#include <holdfast/ops/monitor.hpp>

#include "core/try.hpp"
#include "ops/process_metrics.hpp"
#include "ops/store_contact.hpp"

namespace holdfast::ops {
namespace {

/// 503 with the reasons if a part is in `failing` or worse.
http::Response probe(Health::State failing) {
    std::string reasons;
    for (const Health& part : health_troubles()) {
        reasons += part.state >= failing ? part.reason + "\n" : "";
    }
    return {reasons.empty() ? 200 : 503,
            {{"Content-Type", "text/plain; charset=utf-8"}},
            reasons.empty() ? "ok\n" : reasons};
}

Result<http::Response> answer_monitor(const http::Incoming& request) {
    if (request.method != "GET" && request.method != "HEAD") {
        return http::Response{405, {{"Allow", "GET, HEAD"}}};
    }
    if (request.path() == "/metrics") {
        return http::Response{
            200, {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}, Metrics::global().text()};
    }
    if (request.path() == "/health/liveness") {
        return probe(Health::State::stuck);
    }
    if (request.path() == "/health/readiness") {
        return probe(Health::State::not_ready);
    }
    return fail(Error::not_found("there are /metrics, /health/liveness and /health/readiness"));
}

}  // namespace

struct Monitor::State {
    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() {
        thread.request_stop();
        // A store that is away must not hold up the end of the process. The thread owns all that it uses.
        if (thread.joinable() && ended.wait_for(std::chrono::seconds{1}) != std::future_status::ready) {
            thread.detach();
        }
    }

    std::vector<std::shared_ptr<void>> watches;
    std::optional<http::Server> server;
    std::future<void> ended;
    std::jthread thread;
};

Result<Monitor> Monitor::start(MonitorOptions options) {
    auto state = std::make_unique<State>();
    if (!options.listen.empty()) {
        state->watches = watch_process();
        state->server = HOLDFAST_TRY(http::Server::start({.listen = options.listen, .max_connections = 32},
                                                         http::buffered(answer_monitor, 0)));
    }
    state->watches.push_back(watch_health([shutdown = options.shutdown] {
        return shutdown.stop_requested() ? Health{Health::State::not_ready, "the process is shutting down"}
                                         : Health{};
    }));
    if (options.store) {
        auto contact = std::make_shared<StoreContact>(*options.store, options,
                                                      state->server ? state->server->url() : "");
        state->watches.push_back(watch_health([contact] {
            return contact->is_answering() ? Health{}
                                           : Health{Health::State::not_ready, "the store does not answer"};
        }));
        // Before any work starts. If it fails, the thread tries again.
        std::ignore = contact->follow_controls();
        std::packaged_task<void(const std::stop_token&)> task(
            [contact](const std::stop_token& stop) { contact->run(stop); });
        state->ended = task.get_future();
        state->thread = std::jthread(std::move(task));
    }
    return Monitor(std::move(state));
}

Monitor::Monitor(std::unique_ptr<State> state) : state_(std::move(state)) {}
Monitor::Monitor(Monitor&& other) noexcept = default;
Monitor& Monitor::operator=(Monitor&& other) noexcept = default;
Monitor::~Monitor() = default;

std::string Monitor::url() const {
    return state_->server ? state_->server->url() : "";
}

}  // namespace holdfast::ops
