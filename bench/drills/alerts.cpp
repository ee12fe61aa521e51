// A real Prometheus, with the shipped rules, watches both examples through three faults at once.

#include <csignal>
#include <filesystem>
#include <regex>

#include <boost/json.hpp>
#include <fmt/core.h>

#include "bench/drills/orders/drill.hpp"
#include "support/crawl_rig.hpp"
#include "support/eventually.hpp"
#include "support/web.hpp"

namespace holdfast::bench {
namespace {

using namespace std::chrono_literals;

class Prometheus {
public:
    explicit Prometheus(const std::vector<std::string>& targets) {
        folder_.write(
            "prometheus.yml",
            fmt::format("global: {{scrape_interval: 1s, evaluation_interval: 1s}}\n"
                        "rule_files: ['" HOLDFAST_SOURCE_DIR "/deploy/prometheus/alerts.yml']\n"
                        "scrape_configs: [{{job_name: holdfast, static_configs: [{{targets: {}}}]}}]\n",
                        boost::json::serialize(boost::json::value_from(targets))));
        // Without both paths, a packaged Prometheus takes the system's targets and data.
        process_.emplace(std::vector<std::string>{
            HOLDFAST_SOURCE_DIR "/build/programs/prometheus", "--config.file=" + (folder_ / "prometheus.yml"),
            "--storage.tsdb.path=" + (folder_ / "data"), "--web.listen-address=" + address_});
        if (!testing::eventually([&] { return testing::get("http://" + address_ + "/-/ready").ok(); })) {
            throw std::runtime_error("Prometheus did not start: " + process_->err());
        }
    }

    /// How many series `expression` has now. Nothing if it is refused.
    [[nodiscard]] std::optional<std::size_t> series(std::string_view expression) const {
        std::string url = fmt::format("http://{}/api/v1/query?query=", address_);
        for (const char byte : expression) {
            url += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
        }
        const http::Response reply = testing::get(url);
        return reply.ok()
                   ? std::optional(boost::json::parse(reply.body).at("data").at("result").as_array().size())
                   : std::nullopt;
    }

    /// Whether `expression` comes to have series, or to have none.
    [[nodiscard]] bool comes_to(const std::string& expression, bool some) const {
        const Deadline patience = Deadline::after(50s);
        for (; (series(expression).value() > 0) != some; std::this_thread::sleep_for(200ms)) {
            if (patience.expired()) {
                return false;
            }
        }
        return true;
    }

private:
    testing::TempFolder folder_;
    std::string address_ = fmt::format("127.0.0.1:{}", testing::free_port());
    std::optional<testing::Process> process_;
};

void check_metrics(Report& report, const std::vector<std::string>& targets) {
    int faulty = 0;
    for (const std::string& target : targets) {
        const http::Response page = testing::get("http://" + target + "/metrics");
        const auto end = testing::run_process(
            {HOLDFAST_SOURCE_DIR "/build/programs/promtool", "check", "metrics"}, {.input = page.body});
        faulty += page.ok() && end.status == 0 ? 0 : 1;
        fmt::print("{}{}", end.out, end.err);
    }
    report.at_most(fmt::format("of {} /metrics, those that promtool faults", targets.size()), faulty, 0);
}

void check_dashboards(Report& report, const Prometheus& prometheus) {
    const std::regex member(R"re("expr": *("(?:[^"\\]|\\.)*"))re");
    int asked = 0;
    int refused = 0;
    int empty = 0;
    for (const auto& file :
         std::filesystem::directory_iterator(HOLDFAST_SOURCE_DIR "/deploy/grafana/dashboards")) {
        const std::string text = testing::read_file(file.path());
        for (std::sregex_iterator found(text.begin(), text.end(), member); found != std::sregex_iterator();
             ++found) {
            // Grafana fills in its intervals, and "All" for the other variables.
            std::string expression(boost::json::parse(found->str(1)).as_string());
            expression = std::regex_replace(expression, std::regex(R"(\$__\w+)"), "1m");
            expression = std::regex_replace(expression, std::regex(R"(\$[a-z]\w*)"), ".*");
            const auto series = prometheus.series(expression);
            ++asked;
            refused += series ? 0 : 1;
            empty += series == 0U ? 1 : 0;
            if (series.value_or(0) == 0) {
                fmt::print("    {}: {}\n", series ? "no data" : "refused", expression);
            }
        }
    }
    report.at_least("dashboard queries", asked, 1);
    report.at_most("of those, refused", refused, 0);
    Report::note("of those, with no data in this run", empty);
}

void watch_alerts(Report& report) {
    orders::Drill drill{.report = report, .orders = 20};
    testing::OrderService& service = drill.service;
    testing::CrawlRig crawl(3, 20);
    std::vector<std::string> targets{fmt::format("127.0.0.1:{}", testing::free_port())};
    crawl.start();
    // A crawler ends once its queue is empty.
    std::ignore = crawl.queue().add({.opts = {.delay = 1h}}).value();
    const auto crawler = crawl.worker(targets[0]);
    for (const char* role : {"api", "worker", "sales", "queue-relay", "kafka-relay"}) {
        targets.push_back(service.probes(role));
    }
    const Prometheus prometheus(targets);
    orders::Customers(drill, drill.orders).finish();
    drill.drain();
    if (!prometheus.comes_to(fmt::format("sum(up) == {}", targets.size()), true)) {
        throw std::runtime_error("not every process is scraped: " + crawler->err() + service.last_words());
    }
    report.at_most("alerts before any fault", static_cast<double>(prometheus.series("ALERTS").value()), 0);

    // The first order's lines spend their attempts, and the later ones open the breaker.
    service.end("provider", SIGKILL);
    service.end("kafka-relay", SIGKILL);
    orders::Customers(drill, 1).finish();
    const auto incidents = [&] {
        return service.number("select count(*) from holdfast.effects where state = 'incident'");
    };
    drill.await("an incident", [&] { return incidents() > 0; });
    orders::Customers(drill, drill.orders).finish();
    service.age_outbox(1min);

    const std::vector<std::pair<std::string, std::string>> alerts{
        {"HoldfastDeadLetters", R"(tenant=~"shop-.")"},
        {"HoldfastIncidents", R"(dependency="fulfilment")"},
        {"HoldfastDependencyDown", R"(dependency="fulfilment")"},
        {"HoldfastOutboxLate", R"(dependency="orders")"}};
    for (const auto& [name, label] : alerts) {
        const std::string firing =
            fmt::format(R"(ALERTS{{alertstate="firing",alertname="{}",{}}})", name, label);
        report.at_least(fmt::format("{} fires, {}", name, label), prometheus.comes_to(firing, true), 1);
    }

    service.start("provider");
    service.start("kafka-relay");
    orders::Customers(drill, drill.orders).finish();
    drill.drain_with_repairs();
    for (const auto& [name, label] : alerts) {
        report.at_least(name + " clears",
                        prometheus.comes_to(fmt::format(R"(ALERTS{{alertname="{}"}})", name), false), 1);
    }
    check_metrics(report, targets);
    check_dashboards(report, prometheus);
}

}  // namespace
}  // namespace holdfast::bench

int main() {
    return holdfast::bench::measure("Alerts and dashboards", holdfast::bench::watch_alerts);
}
