#pragma once

#include <atomic>
#include <optional>

#include "core/wait.hpp"
#include "policy/policies.hpp"

namespace holdfast::policy {

/// A copy of a call, completed from its parent, with a stop of its own that also follows theirs.
class ChildCall {
public:
    ChildCall(const Call& call, const Attempt* parent);

    [[nodiscard]] const Call& get() const { return call_; }
    [[nodiscard]] const std::stop_source& stop_source() const { return stop_; }

private:
    std::stop_source stop_;
    std::stop_callback<ForwardStop> from_caller_;
    std::stop_callback<ForwardStop> from_parent_;
    Call call_;
};

/// The decisions that span the attempts of one call. It never waits: blocking and coroutine drivers do.
/// Hedges may use the const members and `buy_hedge` and `note` at the same time.
class Execution {
public:
    Execution(const Policies& policies, const Call& call, SteadyTime now)
        : policies_(policies), call_(call), deadline_(call.deadline.reserving(policies.options.reserve)) {
        if (policies.options.deadline > Duration{}) {
            deadline_ = deadline_.within({now + policies.options.deadline, policies.reporter.clock()});
        }
    }

    [[nodiscard]] const Policies& policies() const { return policies_; }
    [[nodiscard]] const Call& call() const { return call_; }
    [[nodiscard]] const Deadline& deadline() const { return deadline_; }
    [[nodiscard]] bool is_hedged() const { return policies_.options.hedge && call_.idempotent; }

    /// False if the call is shed. `give_up` then says so.
    [[nodiscard]] bool begin() { return !policies_.shedder || pass_shedder(); }
    /// The number of the first attempt of this round. A round is an attempt and its hedges.
    [[nodiscard]] std::uint32_t number() const {
        return rounds_ + hedges_.load(std::memory_order_relaxed) + 1;
    }
    /// Pays for a hedge and returns its number, unless the budget refuses.
    [[nodiscard]] std::optional<std::uint32_t> buy_hedge();

    /// Logs an attempt that failed, and remembers whether a call within it retried.
    [[gnu::noinline]] void note(const Attempt& attempt, Duration budget, const Error& error);
    /// Takes the error of a round. Returns the wait before the next, if there is to be one.
    [[nodiscard, gnu::noinline]] std::optional<Duration> retry_after(Error error);
    void succeed();
    /// The error for the caller.
    [[nodiscard, gnu::noinline]] Error give_up();

private:
    [[nodiscard, gnu::noinline]] bool pass_shedder();
    [[nodiscard]] bool spend_budget() const;
    void report(std::string_view message, std::uint32_t attempt, Duration budget, const Error& error) const;

    const Policies& policies_;
    const Call& call_;
    Deadline deadline_;
    LoadShedder::Permit in_flight_;
    /// Rounds that have failed.
    std::uint32_t rounds_ = 0;
    std::atomic<std::uint32_t> hedges_ = 0;
    std::atomic<bool> retried_within_ = false;
    std::unique_ptr<Error> error_;
};

/// What a caller should hear of two failed attempts. A refusal must not hide that something was sent, and
/// only a final answer settles an outcome that was unknown.
[[nodiscard]] Error more_telling(Error earlier, Error later);

/// Whether an error is the dependency's last word, which no other attempt can change.
[[nodiscard]] inline bool is_final(const Error& error) {
    return error.kind == ErrorKind::rejected || error.kind == ErrorKind::permanent;
}

}  // namespace holdfast::policy
