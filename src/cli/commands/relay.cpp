#include <fmt/core.h>

#include <holdfast/core/health.hpp>
#include <holdfast/kafka/sink.hpp>
#include <holdfast/postgres/relay.hpp>
#include <holdfast/postgres/schema.hpp>

#include "cli/commands.hpp"
#include "cli/database_options.hpp"
#include "cli/monitoring.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"
#include "jobs/new_job.hpp"

namespace holdfast::cli {
namespace {

struct RelayArguments {
    const StoreOptions& store;
    DatabaseOptions database{};
    postgres::RelayOptions relay{};
    JobOptions job{};
    Duration remember = std::chrono::minutes{15};
    command::PostOptions post{};
    Duration post_timeout = std::chrono::seconds{10};
    std::optional<kafka::Cluster> kafka{};
    Monitoring monitoring{};
};

struct Destination {
    std::shared_ptr<postgres::Sink> sink;
    std::optional<Client> store{};
};

Result<Destination> chosen_destination(const RelayArguments& arguments) {
    const command::PostOptions& post = arguments.post;
    HOLDFAST_TRY(validate_post(post));
    if ((arguments.kafka || !post.url.empty()) && arguments.job != JobOptions{}) {
        return fail(Error::invalid_input("the --job options are for queues, not for --post or --kafka"));
    }
    if (arguments.kafka) {
        return Destination{HOLDFAST_TRY(kafka::outbox_sink(*arguments.kafka))};
    }
    if (!post.url.empty()) {
        const http::Headers headers = HOLDFAST_TRY(post.headers());
        return Destination{HOLDFAST_TRY(
            postgres::webhook_sink(post.url, headers, arguments.post_timeout, {.ca_file = post.ca_file}))};
    }
    HOLDFAST_TRY(detail::validate_job({.opts = arguments.job}, limits::payload_bytes));
    const Client client = HOLDFAST_TRY(arguments.store.open(StoreOptions::Create::yes));
    return Destination{postgres::queue_sink(client, arguments.job, arguments.remember), client};
}

/// A relay may well start before its database does.
Result<> migrate_once_reachable(const postgres::Pool& pool, const std::stop_token& stop) {
    for (bool is_first = true;; is_first = false) {
        Result<> migrated = postgres::migrate(pool);
        if (migrated || migrated.error().kind == ErrorKind::permanent) {
            return migrated;
        }
        if (is_first) {
            tell("waiting for the database: " + migrated.error().message);
        }
        if (!sleep_unless_stopped(Duration{500}, stop)) {
            return {};
        }
    }
}

ExitStatus run_relay(const RelayArguments& arguments) {
    HOLDFAST_TRY(arguments.relay.validate());
    const Shutdown shutdown = shutdown_on_signals();
    // What is cut short is delivered again.
    const std::stop_callback hurry(shutdown.hurry, [] { std::_Exit(1); });
    const postgres::Pool pool = HOLDFAST_TRY(arguments.database.open());
    const Destination destination = HOLDFAST_TRY(chosen_destination(arguments));
    auto starting = watch_health([] { return Health{Health::State::not_ready, "the relay is starting"}; });
    const ops::Monitor monitor = HOLDFAST_TRY(arguments.monitoring.start(
        {.store = destination.store, .name = "holdfast relay", .shutdown = shutdown.begin}));
    HOLDFAST_TRY(migrate_once_reachable(pool, shutdown.begin));
    starting.reset();

    const postgres::OutboxGauge gauge(pool);
    const postgres::RelayTotals totals =
        HOLDFAST_TRY(postgres::relay(pool, *destination.sink, arguments.relay, shutdown.begin));
    if (!arguments.relay.until_empty) {
        return 0;
    }
    if (totals.set_aside > 0) {
        tell(fmt::format("events that were set aside: {}; see `holdfast outbox list`", totals.set_aside));
    }
    if (shutdown.begin.stop_requested()) {
        tell("stopped before the outbox was empty");
    }
    return totals.set_aside == 0 && !shutdown.begin.stop_requested() ? 0 : 1;
}

}  // namespace

void describe_relay(const Program& program) {
    auto arguments = std::make_shared<RelayArguments>(RelayArguments{.store = program.store});
    postgres::RelayOptions& relay = arguments->relay;
    const auto cluster = [&kafka = arguments->kafka]() -> kafka::Cluster& {
        return kafka ? *kafka : kafka.emplace();
    };
    const Command command = program.add("relay", "Deliver a PostgreSQL outbox to queues, Kafka or a webhook");
    arguments->database.describe(command);
    command.arguments("TOPIC", "The topics to deliver. With none, all", relay.topics, Command::Need::optional)
        .flag("--until-empty", "End once no event is left; exit 1 if one was set aside", relay.until_empty)
        .option("--attempts", "N", "Failed deliveries before an event is set aside (10)",
                into(relay.attempts))
        .option("--backoff", "RULE", "The wait between them (exponential:1s,cap=5m,jitter=0.25)",
                into(relay.backoff, parse_backoff))
        .option("--lease", "DURATION", "How long a batch may take (30s)", into(relay.lease))
        .option("--job-attempts", "N", "How often each job may fail (1)", into(arguments->job.attempts))
        .option("--job-backoff", "RULE", "The wait between a job's attempts",
                into(arguments->job.backoff, parse_backoff))
        .option("--job-timeout", "DURATION", "For each attempt of a job", into(arguments->job.timeout))
        .option("--remember", "DURATION", "How long a repeat is known for one after its job is gone (15m)",
                into(arguments->remember));
    describe_post(command, arguments->post, "Post each event there, in place of a queue");
    command.option("--post-timeout", "DURATION", "For each post (10s)", into(arguments->post_timeout))
        .option("--kafka", "BROKERS", "Send each event to Kafka, in place of a queue",
                [cluster](const std::string& text) { return into(cluster().brokers)(text); })
        .option("--kafka-config", "FILE", "librdkafka's properties, such as those to log in",
                [cluster](const std::string& path) {
                    return into(cluster().properties, kafka::read_properties)(path);
                })
        .exclusive({"--post", "--kafka"})
        .exclusive({"--post", "--kafka-config"})
        .explain(
            "Each event becomes a job in the queue that its topic names. Any language can add one:\n"
            "  INSERT INTO holdfast.outbox (topic, key, payload) VALUES ('mail', 'user-7', '{\"n\":1}');\n"
            "The relay creates that table when it starts, as does `holdfast migrate`.");
    arguments->monitoring.describe(command);
    command.runs(arguments, run_relay);
}

}  // namespace holdfast::cli
