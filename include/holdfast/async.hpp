#pragma once

// Coroutine handlers. A worker takes any callable that returns AsyncJobResult, and runs it on two threads of
// its own. Each job has a strand, and its pending operation is cancelled when `Job::abort_token` fires.

#include <functional>
#include <memory>
#include <utility>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/awaitable.hpp>

#include <holdfast/jobs/handler.hpp>

namespace holdfast {

using AsyncJobResult = boost::asio::awaitable<JobResult>;
using AsyncHandler = std::function<AsyncJobResult(Job&)>;

template <>
struct detail::HandlerKind<AsyncJobResult> {
    static std::shared_ptr<Runner> runner(AsyncHandler handler);
    static AsyncJobResult failure(Error error);
    static AsyncJobResult keeping(std::shared_ptr<void> argument, AsyncJobResult call);
};

using AsyncRouter = BasicRouter<AsyncJobResult>;

/// Runs `handler` on the program's own executor, which must keep running for as long as the worker exists.
[[nodiscard]] Handler on_executor(boost::asio::any_io_executor executor, AsyncHandler handler);

/// `Job::commit`, without blocking a thread.
[[nodiscard]] boost::asio::awaitable<Result<>> async_commit(Job& job, Commit changes);

}  // namespace holdfast
