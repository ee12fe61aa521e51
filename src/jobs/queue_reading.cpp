// The calls on Queue that only read.

#include <algorithm>

#include <fmt/core.h>

#include <holdfast/core/units.hpp>

#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/family.hpp"
#include "jobs/queue_state.hpp"

namespace holdfast {

Result<std::string> Queue::wait_for_result(const std::string& id, Duration timeout) const {
    if (auto outcome = state_->outcomes.wait(*this, id, Deadline::after(timeout))) {
        return *std::move(outcome);
    }
    return fail(Error::timed_out(
        fmt::format("job '{}' has not finished after {}", printable(id), format_duration(timeout))));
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
    const Deadline deadline = Deadline::after(wait);
    EventPage page{.position = position};
    do {
        page = HOLDFAST_TRY(store->events(name(), page.position, deadline.left()));
    } while (page.events.empty() && !page.missed && !deadline.expired());
    return page;
}

}  // namespace holdfast
