#pragma once

// The kinds of code that a worker runs: plain handlers, batch handlers, routers and interceptors.
// Coroutine handlers are in <holdfast/async.hpp>.

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <holdfast/jobs/job.hpp>

namespace holdfast {

/// The job's result as JSON text (empty counts as null), or why it failed.
using JobResult = Result<std::string>;

/// Called from many threads at once. If it throws, the attempt has failed.
using PlainHandler = std::function<JobResult(Job&)>;

/// Returns one result for each job, in order. If it throws, the attempt has failed for all of them.
using BatchHandler = std::function<std::vector<JobResult>(std::span<Job* const>)>;

/// Runs after the handler, and may change its result.
using AfterHandler = std::function<void(JobResult&)>;
/// Runs before a handler of any kind, and returns what to run after it, if anything. An error takes the
/// handler's place.
using Interceptor = std::function<Result<AfterHandler>(Job&)>;

namespace detail {

class Runner;

/// How to run handlers that return `Return`.
template <class Return>
struct HandlerKind {};

template <>
struct HandlerKind<JobResult> {
    static std::shared_ptr<Runner> runner(PlainHandler handler);
    static JobResult failure(Error error) { return fail(std::move(error)); }
    static JobResult keeping(const std::shared_ptr<void>& /*argument*/, JobResult call) { return call; }
};

template <class Callable>
using HandlerReturn =
    std::conditional_t<std::is_convertible_v<std::invoke_result_t<Callable&, Job&>, JobResult>, JobResult,
                       std::invoke_result_t<Callable&, Job&>>;

[[nodiscard]] Error no_handler_for(const Job& job);

}  // namespace detail

/// A handler of any kind, as a worker takes it.
class Handler {
public:
    template <std::invocable<Job&> Callable>
    Handler(Callable handler)
        : runner_(detail::HandlerKind<detail::HandlerReturn<Callable>>::runner(std::move(handler))) {}

    /// Gives `handler` up to `size` jobs at a time: those that are ready, with no wait for more. Each job
    /// fills one of the worker's slots, so its concurrency must be `size` or more.
    [[nodiscard]] static Handler batch(std::size_t size, BatchHandler handler);

    /// For Holdfast's own modules.
    explicit Handler(std::shared_ptr<detail::Runner> runner) : runner_(std::move(runner)) {}
    [[nodiscard]] detail::Runner& runner() const { return *runner_; }

private:
    std::shared_ptr<detail::Runner> runner_;
};

/// A handler that picks another by the job's name. A job with any other name fails at once.
template <class Return>
class BasicRouter {
public:
    BasicRouter& on(std::string name, std::function<Return(Job&)> handler) {
        routes_.insert_or_assign(std::move(name), std::move(handler));
        return *this;
    }

    Return operator()(Job& job) const {
        const auto route = routes_.find(job.name());
        return route == routes_.end() ? detail::HandlerKind<Return>::failure(detail::no_handler_for(job))
                                      : route->second(job);
    }

private:
    std::map<std::string, std::function<Return(Job&)>> routes_;
};

using Router = BasicRouter<JobResult>;

}  // namespace holdfast
