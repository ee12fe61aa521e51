#include "jobs/outcomes.hpp"

#include "core/text.hpp"
#include "core/try.hpp"
#include "jobs/queue_state.hpp"

namespace holdfast::detail {
namespace {

Result<std::string> outcome(bool completed, std::string value) {
    if (completed) {
        return value;
    }
    return fail({.kind = ErrorKind::permanent, .message = std::move(value), .code = ErrorCode::job_failed});
}

bool ends_job(const Event& event) {
    return event.type == EventType::completed || event.type == EventType::failed;
}

/// The outcome of a job that is gone, if the events still tell it: its retention may have removed it at once.
/// If one that ended it is known, the events are read on from `position`, and otherwise from the oldest.
Result<std::string> outcome_in_events(const Queue& queue, const std::string& id, std::optional<Event> last,
                                      const std::string& position) {
    const std::string end = HOLDFAST_TRY(queue.event_position());
    // The queue keeps far fewer events than this, so the bound ends only a chase after a busy queue's newest.
    constexpr std::size_t most_events = 100'000;
    EventPage page{.position = last ? position : ""};
    for (std::size_t read = 0; read < most_events && page.position != end; read += page.events.size()) {
        page = HOLDFAST_TRY(queue.events(page.position));
        for (const Event& event : page.events) {
            if (event.job_id == id && ends_job(event)) {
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

/// None while the job is unfinished. `end` is the last event up to `position` that ended it, if one is known.
std::optional<Result<std::string>> stored_outcome(const Queue& queue, const std::string& id,
                                                  std::optional<Event> end, const std::string& position) {
    const auto job = queue.get(id);
    if (!job) {
        return job.error().code == ErrorCode::not_found
                   ? outcome_in_events(queue, id, std::move(end), position)
                   : fail(job.error());
    }
    const bool completed = job->state == JobState::completed;
    return is_finished(job->state)
               ? std::optional(outcome(completed, (completed ? job->result : job->error).value_or("")))
               : std::nullopt;
}

}  // namespace

std::optional<Result<std::string>> OutcomeWatch::wait(const Queue& queue, const std::string& id,
                                                      const Deadline& deadline) {
    Waiter waiter;
    const Lock lock(mutex_);
    waiter.came_first = waiters_.empty();
    const auto place = waiters_.emplace(id, &waiter);
    auto known = follow(queue, id, deadline, waiter);
    waiters_.erase(place);
    if (waiters_.empty()) {
        position_.reset();
    } else if (!reading_) {
        waiters_.begin()->second->wake.notify_one();
    }
    return known;
}

std::optional<Result<std::string>> OutcomeWatch::follow(const Queue& queue, const std::string& id,
                                                        const Deadline& deadline, Waiter& waiter) {
    while (!waiter.error) {
        if (waiter.end_is_current) {
            return outcome(waiter.end->type == EventType::completed, std::move(waiter.end->detail));
        }
        if (position_ && std::exchange(waiter.must_look, false)) {
            auto end = std::exchange(waiter.end, {});
            const std::string position = *position_;

            const Unlock unlock(mutex_);
            if (auto known = stored_outcome(queue, id, std::move(end), position)) {
                return known;
            }
        } else if (position_ && deadline.expired()) {
            return std::nullopt;
        } else if (!reading_) {
            read_events(queue, deadline);
        } else {
            waiter.wake.wait_until(mutex_, position_ ? deadline.time() : SteadyTime::max());
        }
    }
    return fail(*waiter.error);
}

void OutcomeWatch::read_events(const Queue& queue, const Deadline& deadline) {
    reading_ = true;
    const auto page = [&, from = position_]() HOLDFAST_REQUIRES(mutex_) -> Result<EventPage> {
        const Unlock unlock(mutex_);
        if (!from) {
            return EventPage{.position = HOLDFAST_TRY(queue.event_position())};
        }
        return queue.events(*from, std::min<Duration>(deadline.left(), std::chrono::seconds{1}));
    }();
    reading_ = false;
    if (page) {
        position_ = page->position;
        for (const Event& event : page->events) {
            tell(event);
        }
    }
    if (!page || page->missed || page->events.empty()) {
        for (const auto& [id, waiter] : waiters_) {
            waiter->error = page ? waiter->error : page.error();
            waiter->must_look = true;
            waiter->wake.notify_one();
        }
    }
}

void OutcomeWatch::tell(const Event& event) {
    const bool ends = ends_job(event);
    if (!ends && event.type != EventType::removed) {
        return;
    }
    for (auto [place, last] = waiters_.equal_range(event.job_id); place != last; ++place) {
        Waiter& waiter = *place->second;
        if (ends && !waiter.end_is_current) {
            waiter.end = event;
            // A job completes only once, and a number is not given to a second job.
            waiter.end_is_current = waiter.came_first || (event.type == EventType::completed &&
                                                          parse_number<std::uint64_t>(event.job_id));
        }
        waiter.must_look = true;
        waiter.wake.notify_one();
    }
}

}  // namespace holdfast::detail
