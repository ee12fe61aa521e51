#include <algorithm>
#include <list>

#include <holdfast/policy/bulkhead.hpp>

#include "core/range.hpp"
#include "core/try.hpp"
#include "core/wait.hpp"
#include "policy/reporter.hpp"

namespace holdfast::policy {

Result<> BulkheadOptions::validate() const {
    HOLDFAST_TRY(validate_range("the number of concurrent calls", max_calls, 1, max_count));
    HOLDFAST_TRY(validate_duration("the longest wait", max_wait));
    return validate_range("the number of waiting calls", max_waiting, 0, max_count);
}

struct Bulkhead::Waiter {
    State* bulkhead;
    std::function<void()> wake;
    /// In `line` or, once its turn has come, in `served`.
    std::list<Waiter>::iterator place{};
    bool has_permit = false;
};

/// Free permits lie in a pile for each thread slot. A thread returns a permit to its own pile and looks there
/// first, so threads that call in a loop touch no common memory. Only a search of all piles takes the lock.
struct Bulkhead::State {
    State(Reporter its_reporter, const BulkheadOptions& its_options)
        : reporter(std::move(its_reporter)), options(its_options) {
        piles.front().value = options.max_calls;
    }

    static bool take_from(std::atomic<std::uint32_t>& pile) {
        std::uint32_t count = pile.load();
        while (count > 0 && !pile.compare_exchange_weak(count, count - 1)) {
        }
        return count > 0;
    }

    bool take_from_any() {
        return std::ranges::any_of(piles, [](auto& pile) { return take_from(pile.value); });
    }

    [[gnu::noinline, gnu::cold]] bool search() {
        const Lock lock(mutex);
        if (!line.empty()) {
            return false;
        }
        // Passing for a waiter keeps others off their piles, so that no permit moves behind the search.
        waiting = 1;
        const bool found = take_from_any();
        waiting = 0;
        return found;
    }

    /// A waiter is counted before the piles are searched, and a permit is put back before the count is read.
    /// So one of the two sides always sees the other.
    void serve_line() HOLDFAST_REQUIRES(mutex) {
        waiting = static_cast<std::uint32_t>(line.size());
        while (!line.empty() && take_from_any()) {
            served.splice(served.end(), line, line.begin());
            --waiting;
            served.back().has_permit = true;
            served.back().wake();
        }
    }

    [[gnu::noinline]] void lock_and_serve_line() {
        const Lock lock(mutex);
        serve_line();
    }

    [[nodiscard]] std::uint32_t in_use() const {
        std::uint32_t free = 0;
        for (const auto& pile : piles) {
            free += pile.value;
        }
        return options.max_calls - std::min(free, options.max_calls);
    }

    [[nodiscard]] std::uint32_t line_length() {
        const Lock lock(mutex);
        return static_cast<std::uint32_t>(line.size());
    }

    [[nodiscard]] Error refuse() const {
        return reporter.refuse(refusals, ErrorCode::overloaded, "the bulkhead is full");
    }

    holdfast::detail::PerThread<std::atomic<std::uint32_t>> piles;
    const Reporter reporter;
    const BulkheadOptions options;
    std::atomic<std::uint32_t> waiting = 0;
    Mutex mutex;
    std::list<Waiter> line HOLDFAST_GUARDED_BY(mutex);
    std::list<Waiter> served HOLDFAST_GUARDED_BY(mutex);

    Counter& refusals =
        reporter.counter("holdfast_bulkhead_rejections_total", "Calls refused by a bulkhead.");
    const Metrics::Watch in_use_gauge =
        reporter.gauge("holdfast_bulkhead_in_use", "Calls inside a bulkhead.", [this] { return in_use(); });
    const Metrics::Watch waiting_gauge = reporter.gauge(
        "holdfast_bulkhead_waiting", "Calls waiting for a bulkhead.", [this] { return line_length(); });
};

Result<Bulkhead> Bulkhead::create(std::string_view dependency, const BulkheadOptions& options,
                                  const Environment& environment) {
    HOLDFAST_TRY(options.validate());
    return Bulkhead(std::make_shared<State>(Reporter(dependency, environment), options));
}

Bulkhead::Permit Bulkhead::try_acquire() const {
    State& state = *state_;
    const bool taken =
        (state.waiting == 0 && State::take_from(state.piles[holdfast::detail::thread_slot()].value)) ||
        state.search();
    return Permit(taken ? &state : nullptr);
}

void Bulkhead::release(State& state) {
    ++state.piles[holdfast::detail::thread_slot()].value;
    if (state.waiting != 0) [[unlikely]] {
        state.lock_and_serve_line();
    }
}

Result<Bulkhead::Permit> Bulkhead::acquire(const Deadline& deadline, const std::stop_token& stop) const {
    if (Permit permit = try_acquire()) {
        return permit;
    }
    OneShot turn;
    Ticket ticket = HOLDFAST_TRY(enqueue([&turn] { turn.notify(); }));
    turn.wait(std::min(state_->options.max_wait, deadline.left()), stop);
    if (stop.stop_requested()) {
        return fail(state_->reporter.stopped());
    }
    return claim(std::move(ticket));
}

Result<Bulkhead::Ticket> Bulkhead::enqueue(std::function<void()> wake) const {
    State& state = *state_;
    if (state.options.max_wait > Duration{}) {
        const Lock lock(state.mutex);
        if (state.line.size() < state.options.max_waiting) {
            const auto waiter = state.line.insert(state.line.end(), {&state, std::move(wake)});
            waiter->place = waiter;
            state.serve_line();
            return Ticket(&*waiter);
        }
    }
    return fail(state.refuse());
}

Result<Bulkhead::Permit> Bulkhead::claim(Ticket ticket) const {
    {
        const Lock lock(state_->mutex);
        if (ticket->has_permit) {
            state_->served.erase(ticket.release()->place);
            return Permit(state_.get());
        }
    }
    return fail(state_->refuse());
}

void Bulkhead::withdraw(Waiter& waiter) {
    State& state = *waiter.bulkhead;
    const Lock lock(state.mutex);
    if (waiter.has_permit) {
        // Its turn came as it gave up, so the permit goes to the next in line.
        ++state.piles.front().value;
    }
    (waiter.has_permit ? state.served : state.line).erase(waiter.place);
    state.serve_line();
}

std::uint32_t Bulkhead::in_use() const {
    return state_->in_use();
}

std::uint32_t Bulkhead::waiting() const {
    return state_->line_length();
}

}  // namespace holdfast::policy
