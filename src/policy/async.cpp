// Drives a pipeline as a coroutine. One call runs on one strand. Only the caller's work is ever cancelled
// through Asio; the driver's own waits follow stop tokens, so it always gets to clean up.

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <holdfast/policy/async.hpp>
#include <holdfast/policy/pool.hpp>

#include "core/thrown.hpp"
#include "policy/passage.hpp"
#include "policy/race.hpp"

namespace holdfast::policy {
namespace {

namespace asio = boost::asio;
using asio::awaitable;
using Ending = std::optional<Error>;

/// A wait that any thread can end.
class Wakeup {
public:
    explicit Wakeup(const asio::any_io_executor& strand)
        : timer_(std::make_shared<asio::steady_timer>(strand)) {}

    [[nodiscard]] std::function<void()> waker() const {
        return [timer = std::weak_ptr(timer_), strand = timer_->get_executor()] {
            asio::post(strand, [timer] {
                if (const auto waiting = timer.lock()) {
                    waiting->expires_at(SteadyTime::min());
                }
            });
        };
    }

    awaitable<void> wait(std::chrono::nanoseconds limit, std::stop_token stop = {}) {
        const std::stop_callback on_stop(std::move(stop), waker());
        if (timer_->expiry() != SteadyTime::min()) {
            boost::system::error_code woken;
            timer_->expires_after(limit);
            co_await timer_->async_wait(asio::redirect_error(asio::use_awaitable, woken));
        }
    }

private:
    std::shared_ptr<asio::steady_timer> timer_;
};

/// One call, as all of its attempts see it.
struct AsyncCall {
    asio::any_io_executor strand;
    Execution& execution;
    const detail::AsyncBody& body;

    awaitable<Passage::Step> ask_store(Passage* passage) const {
        static const auto pool =
            PoolBulkhead::create("shared rate limits", {.threads = 16, .max_queued = 10'000});
        Wakeup answered(strand);
        const std::function<void()> wake = answered.waker();
        auto step = pool->submit([passage, wake] {
            const std::shared_ptr<void> at_end(nullptr, [&](void*) { wake(); });
            return passage->ask_store();
        });
        if (!step) {
            co_return passage->refuse(std::move(step).error());
        }
        co_await answered.wait(max_duration);
        co_return step->get();
    }

    awaitable<Passage::Step> queue(Passage* passage, std::stop_token stop) const {
        const Policies& policies = execution.policies();
        Wakeup turn(strand);
        auto ticket = policies.bulkhead->enqueue(turn.waker());
        if (!ticket) {
            co_return passage->refuse(std::move(ticket).error());
        }
        co_await turn.wait(std::min(policies.options.bulkhead->max_wait, execution.deadline().left()),
                           std::move(stop));
        co_return passage->seat(policies.bulkhead->claim(*std::move(ticket)));
    }

    awaitable<Ending> run_work(const Attempt* attempt, detail::Won won) const {
        const auto cancel = std::make_shared<asio::cancellation_signal>();
        const std::stop_token stop = attempt->stop_token();
        const std::stop_callback on_stop(stop, [this, signal = std::weak_ptr(cancel)] {
            asio::post(strand, [signal] {
                if (const auto running = signal.lock()) {
                    running->emit(asio::cancellation_type::terminal);
                }
            });
        });
        try {
            co_return co_await asio::co_spawn(
                strand, body(*attempt, won),
                asio::bind_cancellation_slot(cancel->slot(), asio::use_awaitable));
        } catch (const boost::system::system_error& thrown) {
            const bool stopped = stop.stop_requested() && thrown.code() == asio::error::operation_aborted;
            co_return stopped ? execution.policies().reporter.stopped() : error_of_throw();
        } catch (...) {
            co_return error_of_throw();
        }
    }

    awaitable<Ending> run_attempt(const Call* call, std::uint32_t number, detail::Won won) const {
        Passage passage(execution, *call, execution.policies().reporter.now());
        for (Passage::Step step = passage.begin(); step != Passage::Step::run;) {
            if (step == Passage::Step::refused) {
                co_return passage.refusal();
            }
            if (step == Passage::Step::ask_store) {
                step = co_await ask_store(&passage);
            } else if (step == Passage::Step::sleep) {
                co_await Wakeup(strand).wait(passage.delay(), call->stop);
                step = passage.resume();
            } else {
                step = co_await queue(&passage, call->stop);
            }
        }
        const Attempt attempt(*call, number, passage.deadline());
        Ending error = co_await run_work(&attempt, won);
        passage.finish(attempt, error);
        co_return error;
    }

    awaitable<Ending> run_race() const {
        const HedgeOptions& options = *execution.policies().options.hedge;
        Race race(execution);
        Wakeup over(strand);
        const auto start = [&](std::uint32_t number) {
            asio::co_spawn(strand, run_attempt(&race.call(), number, race.won()),
                           [&](const std::exception_ptr& thrown, Ending error) {
                               race.finish(thrown ? Error::unknown_outcome("an attempt could not be run")
                                                  : std::move(error));
                               if (!race.is_running()) {
                                   over.waker()();
                               }
                           });
        };
        start(execution.number());
        for (std::uint32_t turn = 0; race.is_running(); ++turn) {
            co_await over.wait(turn < options.max_hedges ? options.delay : max_duration);
            if (const auto number = race.add_hedge()) {
                start(*number);
            }
        }
        co_return race.result();
    }

    awaitable<Ending> run() const {
        for (bool going = execution.begin(); going;) {
            Ending error = co_await (execution.is_hedged()
                                         ? run_race()
                                         : run_attempt(&execution.call(), execution.number(), nullptr));
            if (!error) {
                execution.succeed();
                co_return std::nullopt;
            }
            const auto delay = execution.retry_after(*std::move(error));
            going = delay.has_value();
            if (going) {
                co_await Wakeup(strand).wait(*delay, execution.call().stop);
            }
        }
        co_return execution.give_up();
    }
};

}  // namespace

awaitable<Ending> detail::execute_async(Pipeline pipeline, Call call, AsyncBody body) {
    const Policies& policies = *Policies::of(pipeline);
    const ChildCall child(call, call.parent);
    Execution execution(policies, child.get(), policies.reporter.now());
    AsyncCall running{{}, execution, body};
    const auto begin = [&](auto caller) {
        if (auto slot = asio::get_associated_cancellation_slot(caller); slot.is_connected()) {
            slot.assign([stop = ForwardStop{child.stop_source()}](asio::cancellation_type) { stop(); });
        }
        running.strand = asio::make_strand(asio::get_associated_executor(caller));
        asio::co_spawn(running.strand, running.run(),
                       asio::bind_cancellation_slot(asio::cancellation_slot(), std::move(caller)));
    };
    co_return co_await asio::async_initiate<const asio::use_awaitable_t<>&, void(std::exception_ptr, Ending)>(
        begin, asio::use_awaitable);
}

}  // namespace holdfast::policy
