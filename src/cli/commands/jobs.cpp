#include <future>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct JobsArguments : QueueArguments {
    using QueueArguments::QueueArguments;

    std::optional<JobState> state;
    std::string tenant;
    std::uint64_t limit = std::numeric_limits<std::uint64_t>::max();
    bool reverse = false;
};

std::vector<std::string> job_row(const JobRecord& job) {
    constexpr std::size_t cell = 40;
    return {job.id,
            printable(job.name, cell),
            std::string(to_string(job.state)),
            std::to_string(job.attempts_made),
            local_time(job.finished_at.value_or(job.due_at.value_or(job.created_at))),
            printable(job.data, cell),
            printable(job.error.value_or(job.result.value_or("")), 2 * cell)};
}

/// Visits up to `most` jobs, and returns how many. The store reads each page while the one before is visited.
Result<std::uint64_t> visit_jobs(const Queue& queue, JobQuery query, std::uint64_t most,
                                 const std::function<Result<>(const JobRecord&)>& visit) {
    std::uint64_t count = 0;
    const auto read_next = [&] {
        query.limit = std::min<std::uint64_t>(most - count, limits::jobs_per_commit);
        return std::async(std::launch::async, [&queue, query] {
            return query.limit > 0 ? queue.list(query) : std::vector<JobRecord>();
        });
    };
    for (auto next = read_next();;) {
        const std::vector<JobRecord> page = HOLDFAST_TRY(next.get());
        if (page.empty()) {
            return count;
        }
        count += page.size();
        query.after = page.back().position;
        next = read_next();
        for (const JobRecord& job : page) {
            HOLDFAST_TRY(visit(job));
        }
    }
}

ExitStatus list_jobs(const JobsArguments& arguments) {
    const Queue queue = HOLDFAST_TRY(arguments.store.queue(arguments.queue));
    Table table({"ID", "NAME", "STATE", "ATTEMPTS", "TIME", "DATA", "RESULT OR ERROR"});
    const auto print_job = [&](const JobRecord& job) {
        return arguments.json ? print_line(job_json(job).str()) : table.add(job_row(job));
    };
    std::uint64_t left = arguments.limit;
    for (const JobState state : job_states) {
        if (arguments.state.value_or(state) == state) {
            left -= HOLDFAST_TRY(
                visit_jobs(queue, {.state = state, .reverse = arguments.reverse, .tenant = arguments.tenant},
                           left, print_job));
        }
    }
    return (arguments.json ? Result<>() : table.finish()).map([] { return 0; });
}

}  // namespace

void describe_jobs(const Program& program) {
    auto arguments = std::make_shared<JobsArguments>(program);
    arguments
        ->describe(program.add("jobs", "List a queue's jobs, in the order that they will run or finished"))
        .option("--state", "STATE", "waiting, active, delayed, waiting-children, completed or failed (all)",
                into(arguments->state, parse_job_state))
        .option("--tenant", "NAME", "Only this tenant's", into(arguments->tenant))
        .option("--limit", "N", "Print at most so many", into(arguments->limit))
        .flag("--reverse", "The last one first", arguments->reverse)
        .explain("TIME is when the job finished, is due, or else was added.")
        .runs(arguments, list_jobs);
}

}  // namespace holdfast::cli
