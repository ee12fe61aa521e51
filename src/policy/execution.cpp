#include "policy/execution.hpp"

#include <holdfast/core/log.hpp>

#include "core/random.hpp"

namespace holdfast::policy {

ChildCall::ChildCall(const Call& call, const Attempt* parent)
    : from_caller_(call.stop, ForwardStop{stop_}),
      from_parent_(parent != nullptr ? parent->stop_token() : std::stop_token(), ForwardStop{stop_}),
      call_(call) {
    call_.stop = stop_.get_token();
    if (parent == nullptr) {
        return;
    }
    call_.parent = parent;
    call_.deadline = call.deadline.within(parent->deadline());
    call_.priority = call.priority ? call.priority : parent->call().priority;
    for (const auto id : {&Call::tenant, &Call::actor, &Call::correlation_id, &Call::aggregate_id}) {
        if ((call_.*id).empty()) {
            call_.*id = parent->call().*id;
        }
    }
}

Error more_telling(Error earlier, Error later) {
    if (is_final(earlier) || is_final(later)) {
        return is_final(earlier) ? std::move(earlier) : std::move(later);
    }
    const bool hides = later.kind == ErrorKind::refused ||
                       (earlier.kind == ErrorKind::unknown_outcome && later.kind != ErrorKind::cancelled);
    return hides ? std::move(earlier) : std::move(later);
}

bool Execution::pass_shedder() {
    auto permit = policies_.shedder->acquire(call_.priority);
    if (!permit) {
        error_ = std::make_unique<Error>(std::move(permit).error());
        return false;
    }
    in_flight_ = *std::move(permit);
    return true;
}

bool Execution::spend_budget() const {
    if (!policies_.budget.try_spend()) {
        policies_.over_budget.add();
        return false;
    }
    if (call_.parent != nullptr) {
        call_.parent->retried_within_ = true;
    }
    return true;
}

std::optional<std::uint32_t> Execution::buy_hedge() {
    if (deadline_.expired() || !spend_budget()) {
        return std::nullopt;
    }
    policies_.hedges.add();
    return rounds_ + ++hedges_ + 1;
}

void Execution::note(const Attempt& attempt, Duration budget, const Error& error) {
    if (attempt.retried_within_ || error.retried) {
        retried_within_ = true;
    }
    report("attempt failed", attempt.number(), budget, error);
}

std::optional<Duration> Execution::retry_after(Error error) {
    const auto& retry = policies_.options.retry;
    const bool wanted =
        retry && retry->max_attempts > 1 && is_retryable(error, call_.idempotent) && !retried_within_;
    const auto delay =
        wanted ? retry_delay(*retry, rounds_ + 1, error.retry_after, random_fraction()) : std::nullopt;
    error_ = std::make_unique<Error>(error_ ? more_telling(std::move(*error_), std::move(error))
                                            : std::move(error));
    if (delay && *delay < deadline_.left() && spend_budget()) {
        ++rounds_;
        policies_.retries.add();
        return delay;
    }
    if (wanted) {
        policies_.exhausted.add();
    }
    error_->retried = error_->retried || wanted || retried_within_ || number() > 1;
    return std::nullopt;
}

void Execution::succeed() {
    policies_.budget.record_success();
    (rounds_ == 0 ? policies_.successes : policies_.late_successes).add();
}

Error Execution::give_up() {
    if (error_->retried && call_.parent != nullptr) {
        call_.parent->retried_within_ = true;
    }
    policies_.errors.at(static_cast<std::size_t>(error_->kind))->add();
    report("call failed", number(), std::min(deadline_.left(), policies_.options.timeout), *error_);
    return std::move(*error_);
}

void Execution::report(std::string_view message, std::uint32_t attempt, Duration budget,
                       const Error& error) const {
    if (!log_enabled(LogLevel::info)) {
        return;
    }
    log(LogLevel::info, message,
        {{"dependency", policies_.reporter.dependency()},
         {"operation", call_.operation},
         {"budget", format_duration(budget)},
         {"attempt", std::to_string(attempt)},
         {"classification", to_string(error.kind)},
         {"breaker", policies_.breaker ? to_string(policies_.breaker->state()) : "none"},
         {"tenant", call_.tenant},
         {"correlation_id", call_.correlation_id},
         {"aggregate_id", call_.aggregate_id},
         {"reason", error.message}});
}

}  // namespace holdfast::policy
