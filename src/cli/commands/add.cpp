#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/shared_options.hpp"
#include "cli/terminal.hpp"
#include "command/lines.hpp"
#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/json_text.hpp"
#include "jobs/names.hpp"
#include "jobs/new_job.hpp"

namespace holdfast::cli {
namespace {

struct AddArguments : QueueArguments {
    using QueueArguments::QueueArguments;

    JobSpec job;
    std::optional<std::string> data, from, id, deduplication_id;
    Deduplication deduplication;
};

Result<> print_ids(const std::vector<std::string>& ids, bool json) {
    for (const std::string& id : ids) {
        HOLDFAST_TRY(print_line(json ? JsonLine().text("id", id).str() : id));
    }
    return flush_output();
}

Result<JobSpec> job_for(const AddArguments& arguments) {
    JobSpec job = arguments.job;
    if (arguments.data.has_value() == arguments.from.has_value()) {
        return fail(Error::invalid_input("give either --data JSON or --from FILE"));
    }
    const auto variable = [](const char* name) { return environment_variable(name).value_or(""); };
    const Trace inherited =
        Trace::received(variable("TRACEPARENT"), variable("TRACESTATE"), variable("HOLDFAST_CORRELATION_ID"));
    Trace& trace = job.opts.trace;
    if (trace.parent.empty()) {
        trace.parent = inherited.parent;
        trace.state = inherited.state;
    }
    if (trace.correlation_id.empty()) {
        trace.correlation_id = inherited.correlation_id;
    }
    if (arguments.id) {
        HOLDFAST_TRY(detail::validate_custom_id(*arguments.id));
        job.opts.id = *arguments.id;
    }
    if (arguments.deduplication_id) {
        job.opts.deduplication = arguments.deduplication;
        job.opts.deduplication->id = *arguments.deduplication_id;
    } else if (arguments.deduplication != Deduplication{}) {
        return fail(Error::invalid_input("the options for deduplication need --dedup ID"));
    }
    return job;
}

Result<> add_file(const Queue& queue, const JobSpec& job, const AddArguments& arguments) {
    const std::size_t limit = queue.client().max_payload_bytes();
    HOLDFAST_TRY(detail::validate_job(job, limit));
    const auto lines = HOLDFAST_TRY(
        command::Lines::read(*arguments.from, {.max_line_bytes = limit}, [&](std::string_view line) {
            return detail::validate_json("the payload", line, limit).map_error([](Error error) {
                error.message += "; each line must hold one whole JSON value";
                return error;
            });
        }));
    if (lines.size() > 1 && (arguments.id || arguments.deduplication_id)) {
        return fail(Error::invalid_input(
            fmt::format("--id and --dedup name one job, and the input has {}", lines.size())));
    }
    const auto make = [&](std::string_view line, std::uint64_t /*number*/) {
        return JobSpec{.name = job.name, .data = std::string(trim(line)), .opts = job.opts};
    };
    // An error in printing must not stop the adding halfway.
    Result<> printed;
    HOLDFAST_TRY(command::add_lines(queue, lines, make, [&](const std::vector<std::string>& ids) {
        printed = printed.and_then([&] { return print_ids(ids, arguments.json); });
    }));
    return printed;
}

ExitStatus add_jobs(const AddArguments& arguments) {
    JobSpec job = HOLDFAST_TRY(job_for(arguments));
    const Queue queue = HOLDFAST_TRY(arguments.store.queue(arguments.queue, StoreOptions::Create::yes));
    if (arguments.from) {
        HOLDFAST_TRY(add_file(queue, job, arguments));
    } else {
        job.data = *arguments.data;
        HOLDFAST_TRY(print_ids({HOLDFAST_TRY(queue.add(std::move(job)))}, arguments.json));
    }
    return 0;
}

}  // namespace

void describe_add(const Program& program) {
    auto arguments = std::make_shared<AddArguments>(program);
    Deduplication& deduplication = arguments->deduplication;
    const Command command = program.add("add", "Add jobs to a queue, and print their ids");
    arguments->describe(command)
        .option("--data", "JSON", "One job's payload", into(arguments->data))
        .option("--from", "FILE", "JSON Lines with one payload each, or - for stdin", into(arguments->from))
        .option("--id", "TEXT", "The job's id. If that job exists, nothing is added", into(arguments->id))
        .option("--delay", "DURATION", "Wait this long before the first attempt",
                into(arguments->job.opts.delay));
    describe_job(command, arguments->job);
    command.flag("--lifo", "Go to the front of the queue", arguments->job.opts.lifo)
        .option("--traceparent", "TEXT", "The W3C trace that it belongs to ($TRACEPARENT)",
                into(arguments->job.opts.trace.parent))
        .option("--correlation-id", "TEXT", "An id for its logs and requests ($HOLDFAST_CORRELATION_ID)",
                into(arguments->job.opts.trace.correlation_id))
        .option("--dedup", "ID", "Add nothing while an unfinished job has this id",
                into(arguments->deduplication_id))
        .option("--dedup-ttl", "DURATION", "Hold that id for this long instead", into(deduplication.ttl))
        .flag("--dedup-replace", "Take the place of a holder that is still delayed", deduplication.replace)
        .flag("--dedup-keep-last", "If the holder is running, add this job after it",
              deduplication.keep_last_if_active)
        .runs(arguments, add_jobs);
}

}  // namespace holdfast::cli
