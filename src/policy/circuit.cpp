#include "policy/circuit.hpp"

#include <algorithm>

#include <holdfast/core/backoff.hpp>

namespace holdfast::policy {
namespace {

std::int64_t second_of(SteadyTime time) {
    return std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
}

}  // namespace

CallCounts& CallWindow::bucket(std::int64_t position) {
    return buckets_[static_cast<std::size_t>(position) % buckets_.size()];
}

void CallWindow::slide_to(std::int64_t position) {
    newest_ = std::max(newest_, position - std::ssize(buckets_));
    while (newest_ < position) {
        const CallCounts gone = std::exchange(bucket(++newest_), {});
        total_ = {total_.calls - gone.calls, total_.failed - gone.failed, total_.slow - gone.slow};
    }
}

void CallWindow::add(const CallCounts& more) {
    for (CallCounts* counts : {&bucket(newest_), &total_}) {
        *counts = {counts->calls + more.calls, counts->failed + more.failed, counts->slow + more.slow};
    }
}

bool Circuit::admit(SteadyTime now) {
    if (state_ == BreakerState::open && now > open_until_) {
        enter(BreakerState::half_open, now);
    }
    if (state_ != BreakerState::half_open) {
        return state_ != BreakerState::open && state_ != BreakerState::forced_open;
    }
    if (probes_left_ > 0) {
        --probes_left_;
        last_probe_ = now;
        return true;
    }
    if (now - last_probe_ > options_.probe_timeout) {
        enter(BreakerState::open, now);
    }
    return false;
}

void Circuit::record(std::uint64_t generation, Outcome outcome, bool slow, SteadyTime now) {
    // A call from an earlier state is no evidence about this one. While open, the window is only for show.
    if ((generation != generation_ && state_ != BreakerState::open) || state_ == BreakerState::disabled) {
        return;
    }
    const bool probing = state_ == BreakerState::half_open;
    if (outcome == Outcome::ignored) {
        probes_left_ += probing ? 1 : 0;
        return;
    }
    window_.slide_to(window_is_timed_ ? second_of(now) : window_.newest() + 1);
    window_.add({.calls = 1, .failed = outcome == Outcome::failure ? 1U : 0U, .slow = slow ? 1U : 0U});

    const std::uint32_t size = probing ? options_.probes : options_.window_size;
    const std::uint32_t needed =
        window_is_timed_ ? options_.minimum_calls : std::min(options_.minimum_calls, size);
    if ((state_ != BreakerState::closed && !probing) || window_.total().calls < needed) {
        return;
    }
    if (is_failing()) {
        enter(BreakerState::open, now);
    } else if (probing) {
        enter(BreakerState::closed, now);
    }
}

void Circuit::enter(BreakerState state, SteadyTime now) {
    state_ = state;
    ++generation_;
    if (state == BreakerState::open) {
        const Backoff wait{
            .kind = Backoff::Kind::exponential, .delay = options_.open_wait, .cap = options_.max_open_wait};
        open_until_ = now + wait.after(++openings_, 0);
        return;
    }
    const bool probing = state == BreakerState::half_open;
    window_ = CallWindow(probing ? options_.probes : options_.window_size);
    window_is_timed_ = !probing && options_.window == BreakerOptions::Window::time;
    probes_left_ = options_.probes;
    openings_ = probing ? openings_ : 0;
}

CallCounts Circuit::window(SteadyTime now) {
    if (window_is_timed_) {
        window_.slide_to(second_of(now));
    }
    return window_.total();
}

std::chrono::nanoseconds Circuit::wait_left(SteadyTime now) const {
    return state_ == BreakerState::open ? open_until_ - now + std::chrono::nanoseconds{1}
                                        : std::chrono::nanoseconds{};
}

SteadyTime Circuit::quiet_until() const {
    const CallCounts& total = window_.total();
    if (state_ != BreakerState::closed || total.failed > 0 || total.slow > 0) {
        return {};
    }
    if (window_is_timed_) {
        return SteadyTime{std::chrono::seconds{window_.newest() + 1}};
    }
    return total.calls == options_.window_size ? SteadyTime::max() : SteadyTime{};
}

void Circuit::add_quiet_successes(std::uint64_t count) {
    // A count window that is full of successes is no different for more of them.
    if (state_ == BreakerState::closed && window_is_timed_) {
        window_.add({.calls = count});
    }
}

bool Circuit::is_failing() const {
    const auto reaches = [&](std::uint64_t count, double percent) {
        return 100 * static_cast<double>(count) >= percent * static_cast<double>(window_.total().calls);
    };
    return reaches(window_.total().failed, options_.failure_percent) ||
           reaches(window_.total().slow, options_.slow_percent);
}

}  // namespace holdfast::policy
