#include "policy/passage.hpp"

#include <fmt/core.h>

namespace holdfast::policy {

bool Passage::is_over() const {
    return now_ >= execution_.deadline().time() || call_.stop.stop_requested();
}

Passage::Step Passage::refuse(Error&& error) {
    refusal_ = std::make_unique<Error>(std::move(error));
    return Step::refused;
}

Passage::Step Passage::refuse_as_over() {
    if (now_ < execution_.deadline().time()) {
        return refuse(policies_.reporter.stopped());
    }
    return refuse(policies_.reporter.refuse(policies_.timeouts, ErrorCode::timed_out,
                                            "the deadline passed before the call could begin"));
}

bool Passage::pass_tripped_breaker() {
    auto permit = policies_.breaker->acquire();
    if (!permit) {
        refusal_ = std::make_unique<Error>(std::move(permit).error());
        return false;
    }
    breaker_ = *std::move(permit);
    return true;
}

bool Passage::pass_emergency_limit() {
    auto admitted = policies_.emergency->admit();
    if (!admitted) {
        refusal_ = std::make_unique<Error>(std::move(admitted).error());
        return false;
    }
    return true;
}

[[gnu::flatten]] Passage::Step Passage::begin() {
    if (is_over()) [[unlikely]] {
        return refuse_as_over();
    }
    if (policies_.breaker) {
        breaker_ = policies_.breaker->acquire_if_closed(now_);
        if (!breaker_ && !pass_tripped_breaker()) [[unlikely]] {
            return Step::refused;
        }
    }
    if (policies_.emergency->is_set() && !pass_emergency_limit()) [[unlikely]] {
        return Step::refused;
    }
    if (!policies_.limiter) {
        return enter_bulkhead();
    }
    return policies_.options.rate_limit->shared ? Step::ask_store : after_token(reserve_token());
}

[[gnu::flatten]] Result<std::chrono::nanoseconds> Passage::reserve_token() const {
    using Key = RateLimitOptions::Key;
    const Key key = policies_.options.rate_limit->key;
    const Deadline deadline(execution_.deadline().time(), policies_.reporter.clock());
    if (key == Key::none) {
        return policies_.limiter->reserve({.deadline = deadline}, now_);
    }
    const std::string_view who = key == Key::tenant ? call_.tenant : call_.actor;
    return policies_.limiter->reserve(
        {.key = key == Key::operation ? call_.operation : who, .deadline = deadline}, now_);
}

Passage::Step Passage::ask_store() {
    auto wait = reserve_token();
    return wait && wait->count() == 0 ? resume() : after_token(std::move(wait));
}

[[gnu::flatten]] Passage::Step Passage::after_token(Result<std::chrono::nanoseconds>&& wait) {
    if (!wait) [[unlikely]] {
        return refuse(std::move(wait).error());
    }
    delay_ = *wait;
    return delay_.count() > 0 ? Step::sleep : enter_bulkhead();
}

Passage::Step Passage::resume() {
    now_ = policies_.reporter.now();
    return is_over() ? refuse_as_over() : enter_bulkhead();
}

[[gnu::flatten]] Passage::Step Passage::enter_bulkhead() {
    if (policies_.bulkhead) {
        bulkhead_ = policies_.bulkhead->try_acquire();
        if (!bulkhead_) [[unlikely]] {
            return Step::queue;
        }
    }
    return policies_.adaptive ? enter_adaptive_limit() : Step::run;
}

Passage::Step Passage::seat(Result<Bulkhead::Permit> permit) {
    now_ = policies_.reporter.now();
    if (is_over()) {
        return refuse_as_over();
    }
    if (!permit) {
        return refuse(std::move(permit).error());
    }
    bulkhead_ = *std::move(permit);
    return policies_.adaptive ? enter_adaptive_limit() : Step::run;
}

Passage::Step Passage::enter_adaptive_limit() {
    auto permit = policies_.adaptive->acquire();
    if (!permit) {
        return refuse(std::move(permit).error());
    }
    adaptive_ = *std::move(permit);
    return Step::run;
}

Deadline Passage::deadline() const {
    return {std::min(execution_.deadline().time(), now_ + policies_.options.timeout),
            policies_.reporter.clock()};
}

[[gnu::flatten]] void Passage::finish(const Attempt& attempt, std::optional<Error>& error) {
    const SteadyTime ended = policies_.reporter.now();
    const Outcome outcome = error ? classify(attempt, *error, ended) : Outcome::success;
    policies_.durations.observe(ended - now_);
    if (policies_.adaptive) [[unlikely]] {
        adaptive_.record(outcome);
    }
    bulkhead_.reset();
    breaker_.record(outcome, now_, ended);
}

Outcome Passage::classify(const Attempt& attempt, Error& error, SteadyTime ended) const {
    const auto budget = std::chrono::ceil<Duration>(attempt.deadline().time() - now_);
    if (error.kind == ErrorKind::cancelled && ended >= attempt.deadline().time()) {
        // It was stopped midway, so nobody knows how far it got.
        error = Error{ErrorKind::unknown_outcome, fmt::format("no answer within {}", format_duration(budget)),
                      ErrorCode::timed_out}
                    .within(policies_.reporter.dependency());
    }
    if (error.code == ErrorCode::timed_out) {
        policies_.timeouts.add();
    }
    execution_.note(attempt, budget, error);
    return outcome_of(error);
}

}  // namespace holdfast::policy
