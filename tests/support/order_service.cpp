#include "support/order_service.hpp"

#include <fmt/core.h>

#include <holdfast/postgres/schema.hpp>

#include "core/text.hpp"
#include "support/eventually.hpp"
#include "support/web.hpp"

namespace holdfast::testing {

OrderService::OrderService(std::vector<std::string> database_settings)
    : database(std::move(database_settings)) {
    std::string policies = read_file(HOLDFAST_SOURCE_DIR "/examples/orders/policies.yaml");
    for (const std::string_view wait : {"waitOpen: 60s", "waitOpen: 5s"}) {
        policies.replace(policies.find(wait), wait.size(), "waitOpen: 1s");
    }
    program.folder.write("policies.yaml", policies);
    check(postgres::migrate(pool));
    kafka.create_topics({.group = "sales", .topics = {"quotes"}}, 3);
    const auto roles = {"sales", "provider", "api", "worker", "queue-relay", "kafka-relay"};
    roles_["spare-api"];
    for (const char* role : roles) {
        roles_[role];
    }
    for (const char* role : roles) {
        launch(role);
    }
    for (const char* role : roles) {
        await(role);
    }
}

void OrderService::launch(const std::string& role, const std::vector<std::string>& more_words) {
    Role& own = roles_.at(role);
    std::vector<std::string> words{HOLDFAST_BINARY_DIR "/bin/holdfast", "relay"};
    const auto set = [&](const char* name, const std::string& value) {
        words.insert(words.end(), {name, value});
    };
    if (role == "queue-relay") {
        words.emplace_back("orders");
        set("--store", store.url());
    } else if (role == "kafka-relay") {
        words.emplace_back("quotes");
        set("--kafka", kafka.brokers());
    } else {
        words = {HOLDFAST_BINARY_DIR "/bin/orders", role == "spare-api" ? "api" : role};
        set("--address", own.address);
        set("--store", store.url());
        set("--cache-port", std::to_string(cache.port()));
        set("--brokers", kafka.brokers());
        set("--provider", "http://" + roles_.at("provider").address);
        set("--retry-cycle", "R3/PT0.5S");
        set("--check-after", "200ms");
        set("--lease", "2s");
    }
    set("--database", database.url());
    set("--listen", own.probes);
    words.insert(words.end(), more_words.begin(), more_words.end());
    own.process = std::make_unique<Process>(
        words, ProcessOptions{.folder = program.folder.path(), .environment = {{"no_proxy", "*"}}});
}

void OrderService::await(const std::string& role) {
    Role& own = roles_.at(role);
    const auto ready = [&] {
        return role == "provider" || role.ends_with("api")
                   ? own.process->out().starts_with("listening")
                   : get("http://" + own.probes + "/health/liveness").ok();
    };
    if (!eventually([&] { return !own.process->running() || ready(); }) || !own.process->running()) {
        throw std::runtime_error(role + " did not start: " + own.process->err());
    }
}

void OrderService::start(const std::string& role, const std::vector<std::string>& more_words) {
    launch(role, more_words);
    await(role);
}

int OrderService::end(const std::string& role, int signal) {
    Process& process = *roles_.at(role).process;
    process.signal(signal);
    return process.wait().status;
}

std::string OrderService::last_words() const {
    std::string words;
    for (const auto& [name, role] : roles_) {
        const std::string log = role.process ? role.process->err() : "";
        words +=
            fmt::format("\n{}: {}", name, log.substr(log.size() - std::min<std::size_t>(log.size(), 1000)));
    }
    return words;
}

http::Response OrderService::ask(const Ask& what) const {
    const auto words = split(what.route, ' ');
    http::Request request{.method = std::string(words.at(0)),
                          .url = fmt::format("http://{}{}", roles_.at(what.role).address, words.at(1)),
                          .headers = {{"X-Tenant", what.tenant}},
                          .body = what.body};
    if (!what.key.empty()) {
        request.headers.push_back({"Idempotency-Key", '"' + what.key + '"'});
    }
    return client_.send(request).value_or(http::Response{.status = 0});
}

void OrderService::disturb_provider(const std::string& what, const std::string& plan) const {
    const http::Response reply =
        ask({.route = (plan.empty() ? "DELETE /mock-admin/" : "POST /mock-admin/") + what,
             .body = plan,
             .role = "provider"});
    if (!reply.ok()) {
        throw std::runtime_error("the provider refused a fault: " + reply.body);
    }
}

double OrderService::metric(const std::string& role, std::string_view name, std::string_view label) const {
    const std::string text = get("http://" + roles_.at(role).probes + "/metrics").body;
    double sum = 0;
    for (const std::string_view line : split(text, '\n')) {
        if (line.starts_with(name) && line.find(label) != std::string_view::npos) {
            sum += std::stod(std::string(line.substr(line.rfind(' '))));
        }
    }
    return sum;
}

double OrderService::number(const std::string& sql) const {
    return pool.query(sql).value()[0].real(0);
}

void OrderService::age_outbox(Duration age) const {
    std::ignore = pool.query("update holdfast.outbox set created_at = now() - $1::interval", {age}).value();
}

std::string text_member(std::string_view json, std::string_view name) {
    const std::string opening = fmt::format(R"("{}":")", name);
    const std::size_t at = json.find(opening);
    if (at == std::string_view::npos) {
        throw std::runtime_error(fmt::format("there is no {} in {}", name, json));
    }
    json.remove_prefix(at + opening.size());
    return std::string(json.substr(0, json.find('"')));
}

}  // namespace holdfast::testing
