// Listing, searching, showing and repairing jobs.

#include <algorithm>

#include <fmt/format.h>

#include "core/ascii.hpp"
#include "core/try.hpp"
#include "dashboard/scan.hpp"
#include "dashboard/words.hpp"
#include "jobs/names.hpp"
#include "jobs/store.hpp"

namespace holdfast::dashboard {
namespace {

/// With its JSON values as strings of at most `bytes`. A browser would round their numbers if it parsed them.
JsonLine job_as_text(JobRecord job, std::size_t bytes) {
    const std::size_t data_bytes = job.data.size();
    const std::size_t result_bytes = job.result ? job.result->size() : 0;
    const auto quoted = [&](const std::string& json) {
        return detail::bytes_to_json(beginning(json, bytes));
    };
    job.data = quoted(job.data);
    for (std::optional<std::string>* json : {&job.result, &job.progress}) {
        *json = *json ? std::optional(quoted(**json)) : std::nullopt;
    }
    for (std::optional<std::string>* text : {&job.error, &job.checkpoint}) {
        *text = *text ? std::optional(std::string(beginning(**text, bytes))) : std::nullopt;
    }
    return detail::job_json(job).number("data_bytes", data_bytes).number("result_bytes", result_bytes);
}

bool mentions(const JobRecord& job, const std::string& lower_words) {
    const auto has = [&](std::string_view text) {
        return lower_case(text).find(lower_words) != std::string::npos;
    };
    return lower_words.empty() || has(job.id) || has(job.name) || (job.error && has(*job.error)) ||
           has(job.data) || (job.result && has(*job.result));
}

/// One wrong id does not hold up the others, but a store that fails does.
Answer operate_on_ids(const Call& call, std::string_view verb,
                      Result<> (Queue::*operation)(const std::string&) const) {
    const Queue queue = HOLDFAST_TRY(call.queue());
    const auto ids = HOLDFAST_TRY(call.given.texts("ids", 100));
    std::vector<std::string> done;
    std::vector<std::string> refused;
    for (const std::string& id : ids) {
        if (const Result<> outcome = (queue.*operation)(id)) {
            done.push_back(id);
        } else if (outcome.error().code == ErrorCode::not_found ||
                   outcome.error().code == ErrorCode::conflict) {
            refused.push_back(JsonLine().text("id", id).text("error", outcome.error().message).str());
        } else {
            return fail(outcome.error());
        }
    }
    if (!done.empty()) {
        call.record(fmt::format("{} in queue '{}': job {}", verb, queue.name(), fmt::join(done, ", ")));
    }
    return JsonLine().number("done", done.size()).list("refused", refused);
}

}  // namespace

Answer get_jobs(const Call& call) {
    const JobState state = HOLDFAST_TRY(parse_job_state(HOLDFAST_TRY(call.given.text("state"))));
    const std::size_t limit = HOLDFAST_TRY(call.given.number("limit", 1, 200, 50));
    const std::string search = call.given.find("search").value_or("");
    const std::string words = lower_case(search);
    const auto reason = call.given.find("reason");
    const JobQuery query{.state = state,
                         .limit = search.empty() && !reason ? limit + 1 : 200,
                         .reverse = HOLDFAST_TRY(call.given.flag("reverse")) != is_finished(state)};
    std::vector<std::string> jobs;
    const Scanned scanned = HOLDFAST_TRY(scan_jobs(call, query, [&](JobRecord& job) {
        if (mentions(job, words) && (!reason || reason_of(job.error.value_or("")) == *reason)) {
            jobs.push_back(job_as_text(std::move(job), preview_bytes).str());
        }
        return jobs.size() < limit;
    }));
    JsonLine answer = scanned.json().list("jobs", jobs);
    // An id is found at once, in any state and however deep in the queue.
    if (detail::validate_label("", search) && !call.given.find("after")) {
        auto exact = HOLDFAST_TRY(call.queue()).get(search);
        if (exact) {
            answer.object("exact", job_as_text(*std::move(exact), preview_bytes));
        } else if (exact.error().code != ErrorCode::not_found) {
            return fail(exact.error());
        }
    }
    return answer;
}

Answer get_job(const Call& call) {
    constexpr std::size_t lines_per_page = 200;
    const Queue queue = HOLDFAST_TRY(call.queue());
    const JobRef named{.queue = queue.name(), .id = HOLDFAST_TRY(call.given.text("id"))};
    const bool as_text = HOLDFAST_TRY(call.given.flag("text"));
    JobRecord job = HOLDFAST_TRY(queue.get(named.id));
    const JobHistory history = HOLDFAST_TRY(call.client.store().history(named));

    const std::size_t lines = history.logs.size();
    const auto last_page = static_cast<std::uint32_t>(lines - std::min(lines, lines_per_page));
    const std::size_t from =
        std::min<std::size_t>(HOLDFAST_TRY(call.given.number("logs_from", 0, UINT32_MAX, last_page)), lines);
    detail::ChildPage page;
    do {
        page = HOLDFAST_TRY(call.client.store().children(named, false, page.next));
    } while (page.children.empty() && !page.next.empty());

    JsonLine answer = as_text ? job_as_text(std::move(job), std::size_t{256} << 10) : detail::job_json(job);
    answer.texts("failures", history.failures)
        .texts("logs", std::span(history.logs).subspan(from, std::min(lines - from, lines_per_page)))
        .number("logs_from", from)
        .number("log_lines", lines)
        .flag("has_children", !page.children.empty());
    return answer;
}

Answer retry_jobs(const Call& call) {
    return operate_on_ids(call, "retried", &Queue::retry);
}

Answer cancel_jobs(const Call& call) {
    return operate_on_ids(call, "cancelled", &Queue::cancel);
}

Answer remove_jobs(const Call& call) {
    return operate_on_ids(call, "removed", &Queue::remove);
}

}  // namespace holdfast::dashboard
