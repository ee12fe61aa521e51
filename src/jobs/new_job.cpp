#include "jobs/new_job.hpp"

#include <fmt/core.h>

#include <holdfast/core/units.hpp>
#include <holdfast/jobs/limits.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/json_text.hpp"
#include "jobs/names.hpp"
#include "jobs/options_json.hpp"
#include "jobs/queue_state.hpp"

namespace holdfast::detail {
namespace {

Result<> validate_retries(const JobOptions& options) {
    if (options.attempts == 0) {
        return fail(Error::invalid_input("attempts must be at least 1"));
    }
    if (!options.retry_cycle.empty()) {
        HOLDFAST_TRY(parse_retry_cycle(options.retry_cycle));
        if (options.attempts != 1 || options.backoff != Backoff{}) {
            return fail(
                Error::invalid_input("a retry cycle sets the attempts and the backoff, so give only it"));
        }
    }
    return options.backoff.validate();
}

Result<> validate_deduplication(const Deduplication& rule) {
    HOLDFAST_TRY(validate_label("the deduplication id", rule.id));
    if (rule.ttl == Duration{}) {
        return fail(Error::invalid_input("the deduplication's ttl must be more than zero"));
    }
    return validate_duration("the deduplication's ttl", rule.ttl.value_or(Duration{}));
}

Result<> validate_options(const JobOptions& options) {
    if (!options.id.empty()) {
        HOLDFAST_TRY(validate_custom_id(options.id));
    }
    if (!options.tenant.empty()) {
        HOLDFAST_TRY(validate_label("the tenant", options.tenant));
    }
    if (options.priority > limits::priority) {
        return fail(Error::invalid_input(
            fmt::format("priority {} is over the limit of {}", options.priority, limits::priority)));
    }
    if (options.keep_logs > limits::log_lines) {
        return fail(
            Error::invalid_input(fmt::format("keep_logs is over the limit of {}", limits::log_lines)));
    }
    if (options.deduplication) {
        HOLDFAST_TRY(validate_deduplication(*options.deduplication));
    }
    if (options.partition) {
        HOLDFAST_TRY(validate_partition(*options.partition));
    }
    HOLDFAST_TRY(options.trace.validate());
    HOLDFAST_TRY(validate_duration("the delay", options.delay));
    HOLDFAST_TRY(validate_duration("the timeout", options.timeout));
    HOLDFAST_TRY(validate_retention(options.keep_completed.value_or(Retention{})));
    HOLDFAST_TRY(validate_retention(options.keep_failed.value_or(Retention{})));
    return validate_retries(options);
}

}  // namespace

Result<> validate_retention(const Retention& retention) {
    return validate_duration("the retention's age", retention.age.value_or(Duration{}));
}

Result<> validate_job(const JobSpec& spec, std::size_t max_payload_bytes) {
    HOLDFAST_TRY(validate_label("the job's name", spec.name));
    HOLDFAST_TRY(validate_options(spec.opts));
    return validate_json("the payload", spec.data, max_payload_bytes);
}

Result<> validate_child(const JobSpec& spec) {
    if (spec.opts.deduplication) {
        return fail(Error::invalid_input("a job in a flow cannot be deduplicated; give it an id instead"));
    }
    return {};
}

JobSpec traced(JobSpec spec, const Trace& cause) {
    if (spec.opts.trace.empty() && !cause.empty()) {
        spec.opts.trace = Trace::received(cause.parent, cause.state, cause.correlation_id);
    }
    return spec;
}

NewJob make_job(std::string queue, JobSpec spec, std::optional<JobRef> parent) {
    if (JobOptions& options = spec.opts; !options.retry_cycle.empty()) {
        const RetryCycle cycle = parse_retry_cycle(std::exchange(options.retry_cycle, {})).value();
        options.attempts = cycle.attempts;
        options.backoff = cycle.backoff;
    }
    std::string options = encode_options(spec.opts);
    return {.queue = std::move(queue),
            .spec = std::move(spec),
            .options = std::move(options),
            .parent = std::move(parent)};
}

Error child_taken_error(const NewJob& child) {
    return Error::conflict(fmt::format("job '{}' in queue '{}' exists, and has another parent",
                                       printable(child.spec.opts.id), printable(child.queue)));
}

Result<std::vector<NewJob>> flatten_flow(const Queue& queue, const Flow& flow, const std::string& mark) {
    struct Visit {
        const Flow* node;
        std::optional<JobRef> parent;
        bool last;
    };
    std::vector<NewJob> jobs;
    std::vector<Visit> stack{{.node = &flow, .parent = {}, .last = false}};
    while (!stack.empty()) {
        Visit visit = std::move(stack.back());
        stack.pop_back();
        const Flow& node = *visit.node;
        const std::string& inherited = visit.parent ? visit.parent->queue : queue.name();
        JobRef self{.queue = node.queue.empty() ? inherited : node.queue, .id = node.job.opts.id};
        if (auto valid =
                queue.state().admit(self.queue, node.job).and_then([&] { return validate_child(node.job); });
            !valid) {
            return fail(valid.error().within(fmt::format("job {} of the flow", jobs.size() + 1)));
        }
        if (self.id.empty()) {
            self.id = jobs.empty() ? mark : fmt::format("{}.{}", mark, jobs.size());
        }
        JobSpec spec = traced(node.job);
        spec.opts.id = self.id;
        NewJob& job = jobs.emplace_back(make_job(self.queue, std::move(spec), std::move(visit.parent)));
        job.opens = !node.children.empty();
        job.closes_parent = visit.last;
        for (auto child = node.children.rbegin(); child != node.children.rend(); ++child) {
            stack.push_back({.node = &*child, .parent = self, .last = child == node.children.rbegin()});
        }
    }
    jobs.front().options = with_flow_mark(jobs.front().options, mark);
    return jobs;
}

}  // namespace holdfast::detail
