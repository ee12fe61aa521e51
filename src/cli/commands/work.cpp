#include <algorithm>

#include <fmt/core.h>

#include <holdfast/core/log.hpp>
#include <holdfast/jobs/tenants.hpp>

#include "cli/commands.hpp"
#include "cli/monitoring.hpp"
#include "cli/progress_bar.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "command/child_process.hpp"
#include "command/handlers.hpp"
#include "command/post.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/outage.hpp"
#include "ops/tenant_pages.hpp"

namespace holdfast::cli {
namespace {

struct WorkArguments {
    const StoreOptions& store;
    const std::vector<std::string>& command;
    std::vector<std::string> queues{};
    WorkerOptions worker{};
    command::PostOptions post{};
    std::optional<std::string> config{};
    Monitoring monitoring{};
    bool until_empty = false;
};

Result<AfterHandler> log_failure(Job& job) {
    return [&job](JobResult& result) {
        if (!result && job.stop_reason() != StopReason::shutdown) {
            const bool timed_out = job.stop_reason() == StopReason::timeout;
            show_status("");
            log(LogLevel::warning, "a job did not complete",
                {{"attempt", std::to_string(job.attempt())},
                 {"kind", timed_out ? "timeout" : to_string(result.error().kind)},
                 {"reason", result.error().message}});
        }
    };
}

int report_end(const WorkSummary& summary) {
    if (!summary.emptied) {
        tell("stopped before the queue was empty");
    }
    if (summary.failed > 0) {
        tell(fmt::format("jobs that failed: {}; see `holdfast jobs QUEUE --state failed`", summary.failed));
    }
    if (summary.stuck > 0) {
        tell(
            fmt::format("parents stuck behind a failed or missing child: {}; see `holdfast jobs QUEUE "
                        "--state waiting-children`",
                        summary.stuck));
    }
    return summary.emptied && summary.failed + summary.stuck == 0 ? 0 : 1;
}

/// Stores the file's tenants, and returns its policies.
Result<policy::Catalog> apply_config(const WorkArguments& arguments, const std::stop_token& stop) {
    const std::string& file = *arguments.config;
    const std::string yaml = HOLDFAST_TRY(read_small_file(file, policy::Catalog::max_bytes));
    const TenantConfig tenants = HOLDFAST_TRY(TenantConfig::parse(yaml, file));
    const Client client = HOLDFAST_TRY(arguments.store.open(StoreOptions::Create::yes));
    auto catalog = HOLDFAST_TRY(policy::Catalog::parse(yaml, file, {.counter = client.shared_counter()}));
    for (const std::string& contradiction : catalog.contradictions()) {
        log(LogLevel::warning, contradiction);
    }
    if (arguments.post.url.empty() && !catalog.dependencies().empty()) {
        tell("the policies under 'resilience:' apply only with --post");
    }
    HOLDFAST_TRY(detail::through_outages(stop, [&] { return Tenants(client).apply(tenants); }));
    return catalog;
}

Result<PlainHandler> chosen_handler(const WorkArguments& arguments, const std::stop_token& stop) {
    command::PostOptions post = arguments.post;
    if (arguments.command.empty() == post.url.empty()) {
        return fail(Error::invalid_input(
            "give a command or a URL, one of the two: holdfast work QUEUE (-- CMD ARG… | --post URL)"));
    }
    HOLDFAST_TRY(validate_post(post));
    if (!post.dependency.empty() && (post.url.empty() || !arguments.config)) {
        return fail(Error::invalid_input("--dependency goes with --post and --config"));
    }
    if (arguments.config) {
        post.policies = HOLDFAST_TRY(apply_config(arguments, stop));
    }
    return post.url.empty() ? command::payload_handler(arguments.command, forward_errors)
                            : command::post_handler(post, arguments.worker.concurrency);
}

/// Says so if a paused tenant's jobs will keep the queues from emptying. Only the first is named.
void tell_of_paused_tenant(const Client& client, std::span<const Queue> queues) {
    const auto holds_up = [&](const TenantStatus& tenant) {
        return tenant.paused && std::ranges::any_of(queues, [&](const Queue& queue) {
                   const auto jobs = queue.list({.limit = 1, .brief = true, .tenant = tenant.name});
                   return jobs && !jobs->empty();
               });
    };
    // If the store is away, the worker reports it.
    std::ignore =
        ops::for_each_tenant_page(Tenants(client), [&](const std::vector<TenantStatus>& page) -> Result<> {
            const auto found = std::ranges::find_if(page, holds_up);
            if (found == page.end()) {
                return {};
            }
            tell(fmt::format("tenant '{}' is paused; waiting for `holdfast tenant NAME --resume`",
                             printable(found->name)));
            return fail(Error::cancelled("one is enough"));
        });
}

ExitStatus work(const WorkArguments& arguments) {
    WorkerOptions options = arguments.worker;
    options.interceptors.emplace_back(log_failure);
    HOLDFAST_TRY(options.validate());
    HOLDFAST_TRY(command::make_room_for_children(options.concurrency));
    const Shutdown shutdown = announced_shutdown(options);
    const PlainHandler handler = HOLDFAST_TRY(chosen_handler(arguments, shutdown.begin));
    const Client client = HOLDFAST_TRY(arguments.store.open(StoreOptions::Create::yes));
    const ops::Monitor monitor = HOLDFAST_TRY(
        arguments.monitoring.start({.store = client, .name = "holdfast work", .shutdown = shutdown.begin}));
    std::vector<Queue> queues;
    queues.reserve(arguments.queues.size());
    for (const std::string& name : arguments.queues) {
        if (queues.emplace_back(client.queue(name)).status().value_or(QueueStatus{}).paused) {
            tell(fmt::format("queue '{}' is paused; waiting for `holdfast resume`", printable(name)));
        }
    }
    Worker worker(queues, handler, options);
    if (!arguments.until_empty) {
        return worker.run(shutdown).map([](const WorkSummary& /*summary*/) { return 0; });
    }
    tell_of_paused_tenant(client, queues);
    const ProgressBar bar(queues, false);
    return worker.run_until_empty(shutdown).map(report_end);
}

}  // namespace

void describe_work(const Program& program) {
    auto arguments =
        std::make_shared<WorkArguments>(WorkArguments{.store = program.store, .command = program.command});
    WorkerOptions& worker = arguments->worker;
    const Command command = program.add("work", "Run a command for each job of a queue, or post it to a URL");
    command.arguments("QUEUE", "One or more, served in turn", arguments->queues, Command::Need::required);
    describe_worker(command, worker, "1");
    arguments->monitoring.describe(command);
    command.flag("--until-empty", "End once no job is left; exit 1 if one failed", arguments->until_empty);
    describe_post(command, arguments->post, "Post each job there, in place of a command");
    command
        .option("--config", "FILE", "YAML with tenants' limits to store, and policies for --post",
                into(arguments->config))
        .option("--dependency", "NAME", "Whose policies guard the posts, if the file has several",
                into(arguments->post.dependency))
        .option("--max-postponements", "N", "How often a job may be throttled before it fails (1000)",
                into(worker.max_postponements))
        .flag("--finish-on-shutdown", "On shutdown, let commands run past their checkpoints",
              worker.finish_on_shutdown)
        .option("--max-crashes", "N", "How often a job may take its worker down (3)",
                into(worker.max_crashes))
        .option("--keep-completed", "N", "Keep only so many completed jobs (all)",
                into(worker.keep_completed.count))
        .option("--keep-completed-for", "DURATION", "Keep them only so long", into(worker.keep_completed.age))
        .option("--bullmq-metrics", "MINUTES", "On Redis, keep BullMQ's counts of finished jobs for so long",
                into(worker.bullmq_metric_minutes))
        .explain(
            "The command comes last: holdfast work mail -- ./send-mail\n"
            "It gets the payload on stdin, and prints the result. Exit 0 completes the job, 65 fails it for "
            "good,\n"
            "75 postpones it (by the seconds that it printed), and anything else uses an attempt.\n"
            "With --post, a 2xx reply completes the job, 429 and 503 postpone it, and most other 4xx fail "
            "it.")
        .runs(arguments, work);
}

}  // namespace holdfast::cli
