// The calls on Queue that only read.

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/family.hpp"
#include "jobs/queue_state.hpp"

namespace holdfast {
namespace {

Result<std::string> outcome(bool completed, std::string value) {
    if (completed) {
        return value;
    }
    return fail({.kind = ErrorKind::permanent, .message = std::move(value), .code = ErrorCode::job_failed});
}

bool ends_job(const Event& event, const std::string& id) {
    return event.job_id == id && (event.type == EventType::completed || event.type == EventType::failed);
}

/// The outcome of a job that is gone, if the events still tell it: its retention may have removed it at once.
Result<std::string> outcome_in_events(const Queue& queue, const std::string& id) {
    std::optional<Event> last;
    const std::string end = HOLDFAST_TRY(queue.event_position());
    // The queue keeps far fewer events than this, so the bound ends only a chase after a busy queue's newest.
    constexpr std::size_t most_events = 100'000;
    EventPage page;
    for (std::size_t read = 0; read < most_events && page.position != end; read += page.events.size()) {
        page = HOLDFAST_TRY(queue.events(page.position));
        for (const Event& event : page.events) {
            if (ends_job(event, id)) {
                last = event;
            } else if (event.job_id == id && event.type == EventType::added) {
                last.reset();
            }
        }
        if (page.events.empty()) {
            break;
        }
    }
    return last ? outcome(last->type == EventType::completed, std::move(last->detail))
                : fail(queue.state().no_such_job(id));
}

/// None while the job is unfinished.
std::optional<Result<std::string>> stored_outcome(const Queue& queue, const std::string& id) {
    const auto job = queue.get(id);
    if (!job) {
        return job.error().code == ErrorCode::not_found ? outcome_in_events(queue, id) : fail(job.error());
    }
    const bool completed = job->state == JobState::completed;
    return is_finished(job->state)
               ? std::optional(outcome(completed, (completed ? job->result : job->error).value_or("")))
               : std::nullopt;
}

Duration time_left(SteadyTime deadline) {
    return std::max(std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now()), Duration{});
}

}  // namespace

Result<std::string> Queue::wait_for_result(const std::string& id, Duration timeout) const {
    const SteadyTime deadline = std::chrono::steady_clock::now() + std::min(timeout, max_duration);
    EventPage page{.position = HOLDFAST_TRY(event_position()), .missed = true};
    while (true) {
        // Events tell the outcome as it happens. The job itself is read at the start, and when they fall
        // short.
        if (auto known = page.missed ? stored_outcome(*this, id) : std::nullopt) {
            return *std::move(known);
        }
        if (time_left(deadline) == Duration{}) {
            return fail(Error::timed_out(
                fmt::format("job '{}' has not finished after {}", printable(id), format_duration(timeout))));
        }
        page = HOLDFAST_TRY(
            events(page.position, std::min<Duration>(time_left(deadline), std::chrono::seconds{1})));
        page.missed = page.missed || page.events.empty();
        for (Event& event : page.events) {
            if (ends_job(event, id)) {
                return outcome(event.type == EventType::completed, std::move(event.detail));
            }
            page.missed = page.missed || (event.job_id == id && event.type == EventType::removed);
        }
    }
}

Result<QueueStatus> Queue::status() const {
    return HOLDFAST_TRY(state_->store())->status(name());
}

Result<JobRecord> Queue::get(const std::string& id) const {
    auto records = HOLDFAST_TRY(HOLDFAST_TRY(state_->store())->get(name(), {&id, 1}, false));
    if (!records.front()) {
        return fail(state_->no_such_job(id));
    }
    return *std::move(records.front());
}

Result<std::vector<JobRecord>> Queue::list(const JobQuery& query) const {
    if (query.limit == 0 || query.limit > limits::jobs_per_commit) {
        return fail(
            Error::invalid_input(fmt::format("a page holds from 1 to {} jobs", limits::jobs_per_commit)));
    }
    HOLDFAST_TRY(query.tenant.empty() ? Result<>() : detail::validate_label("the tenant", query.tenant));
    return HOLDFAST_TRY(state_->store())->list(name(), query);
}

Result<> Queue::for_each(JobQuery query, const std::function<bool(const JobRecord&)>& visit) const {
    while (true) {
        const auto page = HOLDFAST_TRY(list(query));
        if (page.empty() || !std::ranges::all_of(page, std::cref(visit))) {
            return {};
        }
        query.after = page.back().position;
    }
}

Result<JobHistory> Queue::history(const std::string& id) const {
    HOLDFAST_TRY(get(id));
    return state_->client.store().history({.queue = name(), .id = id});
}

Result<std::vector<Child>> Queue::children(const std::string& id) const {
    HOLDFAST_TRY(get(id));
    return detail::all_children(state_->client.store(), {.queue = name(), .id = id}, false);
}

Result<std::string> Queue::output(const std::string& id, std::uint64_t piece) const {
    auto bytes = HOLDFAST_TRY(HOLDFAST_TRY(state_->store())->output({.queue = name(), .id = id}, piece));
    if (!bytes) {
        return fail(
            Error::not_found(fmt::format("job '{}' has no piece {} of output", printable(id), piece)));
    }
    return *std::move(bytes);
}

Result<std::string> Queue::event_position() const {
    return HOLDFAST_TRY(state_->store())->event_position(name());
}

Result<EventPage> Queue::events(const std::string& position, Duration wait) const {
    detail::Store* store = HOLDFAST_TRY(state_->store());
    const SteadyTime deadline = std::chrono::steady_clock::now() + std::min(wait, max_duration);
    EventPage page{.position = position};
    do {
        page = HOLDFAST_TRY(store->events(name(), page.position, time_left(deadline)));
    } while (page.events.empty() && !page.missed && time_left(deadline) > Duration{});
    return page;
}

}  // namespace holdfast
