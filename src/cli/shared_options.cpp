#include "cli/shared_options.hpp"

#include <thread>

#include <fmt/core.h>

#include "cli/terminal.hpp"
#include "core/wait.hpp"

namespace holdfast::cli {

void describe_job(const Command& command, JobSpec& job) {
    JobOptions& options = job.opts;
    command.option("--name", "TEXT", "The job's name (job)", into(job.name))
        .option("--priority", "N", "Lower runs first; jobs with none run before all that have one",
                into(options.priority))
        .option("--attempts", "N", "How often it may fail (1)", into(options.attempts))
        .option("--backoff", "RULE", "The wait between attempts: 5s, or exponential:1s,cap=5m,jitter=0.5",
                into(options.backoff, parse_backoff))
        .option("--retry-cycle", "CYCLE", "Both of those: R3/PT5M is 3 attempts, 5 minutes apart",
                into(options.retry_cycle))
        .option("--timeout", "DURATION", "For each attempt", into(options.timeout))
        .option("--tenant", "TEXT", "Whose job it is", into(options.tenant));
}

void describe_worker(const Command& command, WorkerOptions& worker, const std::string& default_jobs) {
    command
        .option("-j,--jobs", "N", fmt::format("How many commands run at once ({})", default_jobs),
                into(worker.concurrency))
        .option("--lease", "DURATION", "How long a silent worker keeps its jobs (10s)", into(worker.lease))
        .option("--grace", "DURATION", "How long running commands get after SIGTERM or Ctrl-C (25s)",
                into(worker.grace));
}

void describe_post(const Command& command, command::PostOptions& post, const std::string& help) {
    command.option("--post", "URL", help, into(post.url))
        .option("--header-file", "FILE", "Headers for each post, as 'Name: value' lines",
                into(post.header_file))
        .option("--ca-file", "FILE", "The certificates to trust for an https URL", into(post.ca_file));
}

Result<> validate_post(const command::PostOptions& post) {
    if (post.url.empty() && (!post.header_file.empty() || !post.ca_file.empty())) {
        return fail(Error::invalid_input("--header-file and --ca-file go with --post"));
    }
    return {};
}

Shutdown announced_shutdown(const WorkerOptions& worker) {
    Shutdown shutdown = shutdown_on_signals();
    static const std::stop_callback announce(shutdown.begin, [grace = worker.grace, hurry = shutdown.hurry] {
        // A thread that is stuck on stdout or stderr must not keep the process alive. Its jobs are handed
        // back by then.
        std::thread([=] {
            sleep_unless_stopped(grace, hurry);
            std::this_thread::sleep_for(std::chrono::seconds{6});
            std::_Exit(1);
        }).detach();
        if (status_width() > 0) {
            tell(fmt::format("stopping: running commands get up to {}. Press Ctrl-C again to end them now",
                             format_duration(grace)));
        }
    });
    return shutdown;
}

}  // namespace holdfast::cli
