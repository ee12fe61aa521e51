#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/json_output.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "core/try.hpp"

namespace holdfast::cli {
namespace {

struct ShowArguments : QueueArguments {
    using QueueArguments::QueueArguments;

    std::string id;
};

struct JobDetails {
    JobRecord job;
    JobHistory history;
    std::vector<Child> children;
};

std::string_view outcome_name(const Child& child) {
    return std::to_array<std::string_view>({"pending", "completed", "failed"})
        .at(static_cast<std::size_t>(child.outcome));
}

std::string details_json(const JobDetails& details) {
    std::vector<std::string> children;
    for (const Child& child : details.children) {
        JsonLine line;
        line.text("queue", child.job.queue).text("id", child.job.id).text("outcome", outcome_name(child));
        if (child.outcome != Child::Outcome::pending) {
            child.outcome == Child::Outcome::completed ? line.json("result", child.value)
                                                       : line.text("error", child.value);
        }
        children.push_back(line.str());
    }
    return job_json(details.job)
        .texts("logs", details.history.logs)
        .texts("failures", details.history.failures)
        .list("children", children)
        .str();
}

Result<> print_details(const JobDetails& details) {
    const JobRecord& job = details.job;
    std::vector<std::pair<std::string, std::string>> facts{
        {"id", job.id},
        {"name", job.name},
        {"state", std::string(to_string(job.state))},
        {"data", job.data},
        {"options", job.options == "{}" ? "" : job.options},
        {"result", job.result.value_or("")},
        {"error", job.error.value_or("")},
        {"checkpoint", job.checkpoint.value_or("")},
        {"progress", job.progress.value_or("")},
        {"attempts", std::to_string(job.attempts_made)},
        {"crashes", job.crashes > 0 ? std::to_string(job.crashes) : ""},
        {"added", local_time(job.created_at)},
        {"due", local_time(job.due_at)},
        {"started", local_time(job.started_at)},
        {"finished", local_time(job.finished_at)},
        {"parent", job.parent ? fmt::format("{} {}", job.parent->queue, job.parent->id) : ""},
    };
    for (const Child& child : details.children) {
        facts.emplace_back("child", fmt::format("{} {}: {} {}", child.job.queue, child.job.id,
                                                outcome_name(child), printable(child.value)));
    }
    // The last failure is the error.
    for (std::size_t index = 0; index + (job.error ? 1 : 0) < details.history.failures.size(); ++index) {
        facts.emplace_back("earlier error", details.history.failures[index]);
    }
    for (const std::string& line : details.history.logs) {
        facts.emplace_back("log", line);
    }
    Table table;
    for (auto& [label, text] : facts) {
        for (const std::string_view line :
             text.empty() ? std::vector<std::string_view>() : split(text, '\n')) {
            HOLDFAST_TRY(table.add({std::exchange(label, ""), std::string(line)}));
        }
    }
    return table.finish();
}

ExitStatus show_job(const ShowArguments& arguments) {
    const Queue queue = HOLDFAST_TRY(arguments.store.queue(arguments.queue));
    JobDetails details;
    details.job = HOLDFAST_TRY(queue.get(arguments.id));
    details.history = HOLDFAST_TRY(queue.history(arguments.id));
    details.children = HOLDFAST_TRY(queue.children(arguments.id));
    return (arguments.json ? print_line(details_json(details)) : print_details(details)).map([] {
        return 0;
    });
}

}  // namespace

void describe_show(const Program& program) {
    auto arguments = std::make_shared<ShowArguments>(program);
    arguments->describe(program.add("show", "Show one job, with its logs, errors and children"))
        .argument("ID", "The job's id", into(arguments->id))
        .runs(arguments, show_job);
}

}  // namespace holdfast::cli
