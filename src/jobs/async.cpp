#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <holdfast/async.hpp>

#include "jobs/runner.hpp"

namespace holdfast {
namespace {

namespace asio = boost::asio;

/// One job's coroutine. All of its state is touched on its strand.
class AsyncCall : public std::enable_shared_from_this<AsyncCall> {
public:
    AsyncCall(const asio::any_io_executor& executor, detail::RunningJob& job)
        : strand_(asio::make_strand(executor)), job_(job) {}

    void start(const AsyncHandler& handler) {
        asio::post(strand_, [self = shared_from_this(), &handler] { self->spawn(handler); });
    }

private:
    void spawn(const AsyncHandler& handler) {
        auto finish = [self = shared_from_this()](const std::exception_ptr& thrown, JobResult result) {
            self->on_abort_.reset();
            self->job_.finish(thrown ? fail(self->error_for(thrown)) : std::move(result));
        };
        on_abort_.emplace(job_.abort_token(), [this] {
            asio::post(strand_, [self = shared_from_this()] {
                self->cancel_.emit(asio::cancellation_type::terminal);
            });
        });
        asio::co_spawn(strand_, call(handler, job_), asio::bind_cancellation_slot(cancel_.slot(), finish));
    }

    /// Calling it from a coroutine also catches what a handler throws before its own coroutine begins.
    static AsyncJobResult call(const AsyncHandler& handler, Job& job) { co_return co_await handler(job); }

    Error error_for(const std::exception_ptr& thrown) const {
        try {
            std::rethrow_exception(thrown);
        } catch (const boost::system::system_error& error) {
            const bool aborted = error.code() == asio::error::operation_aborted && job_.stop_requested();
            return aborted ? job_.stopped().error() : detail::current_error();
        } catch (...) {
            return detail::current_error();
        }
    }

    asio::strand<asio::any_io_executor> strand_;
    detail::RunningJob& job_;
    asio::cancellation_signal cancel_;
    std::optional<std::stop_callback<std::function<void()>>> on_abort_;
};

class AsyncRunner final : public detail::Runner {
public:
    AsyncRunner(asio::any_io_executor executor, AsyncHandler handler)
        : executor_(std::move(executor)), handler_(std::move(handler)) {}
    explicit AsyncRunner(AsyncHandler handler)
        : own_threads_(std::in_place, 2),
          executor_(own_threads_->get_executor()),
          handler_(std::move(handler)) {}

    void run(std::span<detail::RunningJob* const> jobs) override {
        std::make_shared<AsyncCall>(executor_, *jobs.front())->start(handler_);
    }

    [[nodiscard]] bool blocks() const override { return false; }

private:
    std::optional<asio::thread_pool> own_threads_;
    asio::any_io_executor executor_;
    AsyncHandler handler_;
};

}  // namespace

std::shared_ptr<detail::Runner> detail::HandlerKind<AsyncJobResult>::runner(AsyncHandler handler) {
    return std::make_shared<AsyncRunner>(std::move(handler));
}

AsyncJobResult detail::HandlerKind<AsyncJobResult>::failure(Error error) {
    co_return fail(std::move(error));
}

AsyncJobResult detail::HandlerKind<AsyncJobResult>::keeping([[maybe_unused]] std::shared_ptr<void> argument,
                                                            AsyncJobResult call) {
    co_return co_await std::move(call);
}

Handler on_executor(asio::any_io_executor executor, AsyncHandler handler) {
    return Handler(std::make_shared<AsyncRunner>(std::move(executor), std::move(handler)));
}

asio::awaitable<Result<>> async_commit(Job& job, Commit changes) {
    const auto start = [](auto resume, Job* committer, Commit commit) {
        auto shared = std::make_shared<decltype(resume)>(std::move(resume));
        committer->start_commit(std::move(commit), [shared](Result<> outcome) {
            const auto executor = asio::get_associated_executor(*shared);
            asio::post(executor, [resume = std::move(*shared), outcome = std::move(outcome)]() mutable {
                std::move(resume)(std::move(outcome));
            });
        });
    };
    return asio::async_initiate<decltype(asio::use_awaitable), void(Result<>)>(start, asio::use_awaitable,
                                                                               &job, std::move(changes));
}

}  // namespace holdfast
