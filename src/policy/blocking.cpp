// Drives a pipeline on the caller's thread. The way of a call that succeeds at once is flattened into one
// function, here and in the passage, as calls between its steps would cost as much as the steps.

#include <list>
#include <thread>
#include <vector>

#include "core/thrown.hpp"
#include "policy/alarm.hpp"
#include "policy/passage.hpp"
#include "policy/race.hpp"

namespace holdfast::policy {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local const Attempt* attempt_on_this_thread = nullptr;

/// Takes the steps that stand between a passage and its work. False if it is refused.
[[gnu::noinline]] bool block_until_admitted(Passage& passage, Passage::Step step, const Execution& execution,
                                            const Call& call) {
    const Policies& policies = execution.policies();
    while (step != Passage::Step::run && step != Passage::Step::refused) {
        if (step == Passage::Step::ask_store) {
            step = passage.ask_store();
        } else if (step == Passage::Step::sleep) {
            policies.reporter.sleep(passage.delay(), call.stop);
            step = passage.resume();
        } else {
            step = passage.seat(policies.bulkhead->acquire(execution.deadline(), call.stop));
        }
    }
    return step == Passage::Step::run;
}

std::optional<Error> run_guarded(detail::Body body, const Attempt& attempt, detail::Won won) {
    try {
        return body.run(body.work, attempt, won);
    } catch (...) {
        return error_of_throw();
    }
}

[[gnu::flatten]] std::optional<Error> run_admitted(Passage& passage, const Call& call, std::uint32_t number,
                                                   detail::Body body, detail::Won won) {
    const Attempt attempt(call, number, passage.deadline());
    const Attempt* outer = std::exchange(attempt_on_this_thread, &attempt);
    std::optional<Error> error = run_guarded(body, attempt, won);
    attempt_on_this_thread = outer;
    passage.finish(attempt, error);
    return error;
}

[[gnu::flatten]] std::optional<Error> run_attempt(Execution& execution, const Call& call,
                                                  std::uint32_t number, SteadyTime now, detail::Body body,
                                                  detail::Won won) {
    Passage passage(execution, call, now);
    const Passage::Step step = passage.begin();
    if (step != Passage::Step::run && !block_until_admitted(passage, step, execution, call)) [[unlikely]] {
        return passage.refusal();
    }
    return run_admitted(passage, call, number, body, won);
}

/// The first attempt runs here. A hedge gets a thread only once it is due and paid for.
[[gnu::noinline]] std::optional<Error> run_race(Execution& execution, detail::Body body) {
    const HedgeOptions& options = *execution.policies().options.hedge;
    const std::uint32_t first = execution.number();
    Race race(execution);
    OneShot over;
    const auto finish = [&](std::optional<Error> error) {
        race.finish(std::move(error));
        if (!race.is_running()) {
            over.notify();
        }
    };
    const auto run = [&](std::uint32_t number) {
        finish(run_attempt(execution, race.call(), number, execution.policies().reporter.now(), body,
                           race.won()));
    };
    {
        std::vector<std::jthread> hedges;
        std::list<Alarm> alarms;
        for (std::uint32_t turn = 1; turn <= options.max_hedges; ++turn) {
            alarms.emplace_back(turn * options.delay, [&] {
                try {
                    if (const auto number = race.add_hedge()) {
                        hedges.emplace_back(run, *number);
                    }
                } catch (const std::system_error& no_thread) {
                    finish(Error::refused(no_thread.what()));
                }
            });
        }
        run(first);
        over.wait(max_duration, {});
    }
    return race.result();
}

[[gnu::flatten]] std::optional<Error> run_round(Execution& execution, SteadyTime now, detail::Body body) {
    if (execution.is_hedged()) [[unlikely]] {
        return run_race(execution, body);
    }
    return run_attempt(execution, execution.call(), execution.number(), now, body, nullptr);
}

[[gnu::noinline]] std::optional<Error> run_retries(Execution& execution, std::optional<Error>& error,
                                                   detail::Body body) {
    const Reporter& reporter = execution.policies().reporter;
    while (error) {
        const auto delay = execution.retry_after(*std::move(error));
        if (!delay) {
            return execution.give_up();
        }
        reporter.sleep(*delay, execution.call().stop);
        error = run_round(execution, reporter.now(), body);
    }
    execution.succeed();
    return std::nullopt;
}

[[gnu::flatten]] std::optional<Error> run_call(const Policies& policies, const Call& call,
                                               detail::Body body) {
    const SteadyTime now = policies.reporter.now();
    Execution execution(policies, call, now);
    if (!execution.begin()) [[unlikely]] {
        return execution.give_up();
    }
    if (std::optional<Error> error = run_round(execution, now, body)) [[unlikely]] {
        return run_retries(execution, error, body);
    }
    execution.succeed();
    return std::nullopt;
}

[[gnu::noinline]] std::optional<Error> run_nested(const Policies& policies, const Call& call,
                                                  detail::Body body) {
    const ChildCall child(call, call.parent != nullptr ? call.parent : attempt_on_this_thread);
    return run_call(policies, child.get(), body);
}

}  // namespace

[[gnu::flatten]] std::optional<Error> Pipeline::execute(const Call& call, detail::Body body) const {
    if (call.parent != nullptr || attempt_on_this_thread != nullptr) [[unlikely]] {
        return run_nested(*policies_, call, body);
    }
    return run_call(*policies_, call, body);
}

}  // namespace holdfast::policy
